package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/progress"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

const (
	rangeBytes       = 8 << 20
	parallelRequests = 8
	// attempts is how often a cut range, or an object that was replaced meanwhile, is tried.
	attempts = 3
)

// batch is objects that are wanted together.
type batch struct {
	cache   *Cache
	store   *store
	url     string
	objects []object
	// staged holds the name that each object gets once it is whole.
	staged []string
	whole  []atomic.Bool
	// optional says that an object which is refused, as an archived one is, does not stop the others.
	optional bool
}

func (c *Cache) newBatch(s *store, url string, objects []object) *batch {
	b := &batch{cache: c, store: s, url: url, objects: objects, whole: make([]atomic.Bool, len(objects))}
	if len(objects) == 1 {
		b.url = s.url(objects[0].key)
	}
	for range objects {
		b.staged = append(b.staged, filepath.Join(c.own, paths.HiddenName()))
	}
	return b
}

func (b *batch) progress() string {
	var received, total int64
	for i, o := range b.objects {
		total += o.size
		if b.whole[i].Load() {
			received += o.size
		} else if part, ok := b.cache.arriving(b.store, o); ok {
			received += part
		}
	}
	return fmt.Sprintf("Downloading %s: %s of %s (%d%%)", b.url, sizeText(received), sizeText(total), received*100/max(total, 1))
}

func sizeText(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// run stages every object, from the cache or else from S3.
func (b *batch) run() error {
	c := b.cache
	var missing []int
	var incoming int64
	for i, o := range b.objects {
		if c.link(b.store, o, b.staged[i]) == nil {
			b.whole[i].Store(true)
			continue
		}
		missing = append(missing, i)
		if _, isRunning := c.arriving(b.store, o); !isRunning {
			incoming += o.size
		}
	}
	if incoming > 0 {
		if err := c.room.Acquire(c.ctx, incoming); err != nil {
			return err
		}
		c.incoming.Add(incoming)
		c.evict()
		defer func() {
			c.incoming.Add(-incoming)
			c.room.Release(incoming)
			c.evict() // other servers may have added theirs meanwhile
		}()
	}
	group, ctx := errgroup.WithContext(c.ctx)
	group.SetLimit(parallelRequests)
	for _, i := range missing {
		group.Go(func() error {
			err := b.stage(ctx, i)
			if b.optional && errors.Is(err, errRefused) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

func (b *batch) stage(ctx context.Context, i int) error {
	// A second download is for when another server evicts the first at once.
	for downloads := 0; ctx.Err() == nil; downloads++ {
		if err := b.cache.link(b.store, b.objects[i], b.staged[i]); !errors.Is(err, fs.ErrNotExist) || downloads == attempts {
			b.whole[i].Store(err == nil)
			return err
		}
		if err := b.cache.download(b.store, b.objects[i]); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// discard removes what was staged and not moved.
func (b *batch) discard() {
	for _, name := range b.staged {
		_ = os.Remove(name) // most are gone
	}
}

// arriving returns how much of a version has come, if it is being downloaded.
func (c *Cache) arriving(s *store, o object) (received int64, isRunning bool) {
	if count, ok := c.received.Load(c.folderOf(s, o)); ok {
		return count.(*atomic.Int64).Load(), true
	}
	return 0, false
}

// download puts a version into the cache, or waits for whoever is doing so.
func (c *Cache) download(s *store, o object) error {
	folder := c.folderOf(s, o)
	_, err, _ := c.downloads.Do(folder, func() (any, error) { return nil, c.fill(folder, s, o) })
	switch {
	case err == nil, errors.Is(err, errChanged):
		return err
	case statusOf(err) == http.StatusForbidden:
		return errors.Join(s.explain(o.key, err), errRefused)
	default:
		return s.explain(o.key, err)
	}
}

// fill makes an object's folder, which appears only once it is whole and on disk.
func (c *Cache) fill(folder string, s *store, o object) error {
	var received atomic.Int64
	c.received.Store(folder, &received)
	defer c.received.Delete(folder)
	if o.etag == "" {
		return errors.New("the store gives it no ETag, so one version cannot be told from another")
	}
	unfinished, err := os.MkdirTemp(c.own, "")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(unfinished) }() // gone if all went well
	file, err := os.OpenFile(filepath.Join(unfinished, contentFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(c.ctx)
	group.SetLimit(parallelRequests)
	for from := int64(0); from < o.size; from += rangeBytes {
		to := noticingWriter{io.NewOffsetWriter(file, from), func(n int) { received.Add(int64(n)) }}
		group.Go(func() error { return c.readRange(ctx, s, o, from, min(from+rangeBytes, o.size), to) })
	}
	if err = group.Wait(); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close(), os.MkdirAll(filepath.Dir(folder), 0o700)); err != nil {
		return err
	}
	_ = os.Remove(folder) // if it is there but empty
	if err := os.Rename(unfinished, folder); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another server was quicker
}

// readRange goes on from where a connection was cut. The SDK has already repeated any request that got nothing.
func (c *Cache) readRange(ctx context.Context, s *store, o object, from, end int64, to io.Writer) error {
	if err := c.requests.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.requests.Release(1)
	for attempt := 1; ; attempt++ {
		n, err := s.read(ctx, o, from, end-from, to)
		from += n
		if err == nil || n == 0 || attempt == attempts {
			return err
		}
	}
}

// job is work on a mirror, which goes on when those who wait for it give up.
type job struct {
	url string
	// batch is nil until the job downloads.
	batch atomic.Pointer[batch]
	done  chan struct{}
	err   error
}

func startJob(url string, b *batch, work func(*job) error) *job {
	j := &job{url: url, done: make(chan struct{})}
	j.batch.Store(b)
	go func() {
		defer close(j.done)
		j.err = work(j)
	}()
	return j
}

// running is false of a nil job.
func (j *job) running() bool {
	if j == nil {
		return false
	}
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

func (j *job) progress() string {
	if b := j.batch.Load(); b != nil {
		return b.progress()
	}
	return "Waiting for S3 to answer about " + j.url
}

// wait returns at once for a nil job.
func (j *job) wait(ctx context.Context) error {
	if j == nil {
		return nil
	}
	defer progress.Report(ctx, j.progress)()
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case j.batch.Load() == nil:
		return engine.Errorf(engine.TimeoutError, "S3 did not answer about %s in time.", j.url).WithHint(retryHint)
	default:
		return engine.Errorf(engine.TimeoutError, "%s. The call timed out, but the download goes on.", j.progress()).WithHint("It happens only once: try again shortly.")
	}
}
