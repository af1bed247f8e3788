package s3

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/duckgate/duckgate/internal/sys/paths"
)

// The cache's folder holds:
//
//	objects/ID/content  a whole version of an object, never changed; its folder's time is its last use
//	.servers/NAME/      one server's lock, mirrors and unfinished downloads
//
// A mirror holds hard links, so evicting an object takes nothing from a server that is using it.
const (
	objectsFolder = "objects"
	contentFile   = "content"
	serversFolder = ".servers"
	lockFile      = "lock"
)

// Cache is one server's use of the user's cache. Downloads belong to it, so
// they outlast the call, and even the connection, that asked for them.
type Cache struct {
	dir, own string
	lock     *flock.Flock
	maxBytes int64
	ctx      context.Context
	stop     context.CancelFunc
	// room bounds the bytes that are being downloaded, and incoming counts them.
	room     *semaphore.Weighted
	incoming atomic.Int64
	requests *semaphore.Weighted
	// downloads and received, which holds an *atomic.Int64 for each, go by the object's folder.
	downloads singleflight.Group
	received  sync.Map
}

// CacheDir returns where the cache is kept.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(paths.Resolve(dir), "duckgate", "s3"), nil
}

// OpenCache makes the cache if need be. It keeps maxBytes at most, which is also the limit of each source.
func OpenCache(maxBytes int64) (*Cache, error) {
	c := &Cache{maxBytes: maxBytes, room: semaphore.NewWeighted(maxBytes), requests: semaphore.NewWeighted(parallelRequests)}
	if err := c.claimFolder(); err != nil {
		return nil, fmt.Errorf("cannot use a cache folder for S3 (on Linux, XDG_CACHE_HOME chooses where): %w", err)
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	return c, nil
}

func (c *Cache) claimFolder() error {
	dir, err := CacheDir()
	if err != nil {
		return err
	}
	c.dir = paths.Resolve(dir)
	servers := filepath.Join(c.dir, serversFolder)
	if err := errors.Join(os.MkdirAll(servers, 0o700), os.Chmod(c.dir, 0o700)); err != nil {
		return err
	}
	// Held so that no server takes another's folder, made but not yet locked, for a leftover.
	turn := flock.New(filepath.Join(c.dir, lockFile))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer func() { _ = turn.Close() }()
	others, _ := os.ReadDir(servers) // only space is at stake, here and below
	for _, other := range others {
		lock := flock.New(filepath.Join(servers, other.Name(), lockFile))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = lock.Close()
			go func() { _ = os.RemoveAll(filepath.Dir(lock.Path())) }()
		}
	}
	if c.own, err = os.MkdirTemp(servers, ""); err != nil {
		return err
	}
	c.lock = flock.New(filepath.Join(c.own, lockFile))
	return c.lock.Lock()
}

// Close ends the downloads and removes this server's folder.
func (c *Cache) Close() {
	c.stop()
	_ = c.lock.Close()
	_ = os.RemoveAll(c.own) // the next server removes what is left
}

// folderOf is where a version is cached.
func (c *Cache) folderOf(s *store, o object) string {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d", s.endpoint, s.bucket, o.key, o.etag, o.size))
	return filepath.Join(c.dir, objectsFolder, fmt.Sprintf("%x", id))
}

// link gives a cached version another name, or fails with fs.ErrNotExist.
func (c *Cache) link(s *store, o object, name string) error {
	folder := c.folderOf(s, o)
	content := filepath.Join(folder, contentFile)
	if info, err := os.Stat(content); err == nil && info.Size() != o.size {
		_ = os.RemoveAll(folder) // something else has changed it
	}
	_ = os.Chtimes(folder, time.Time{}, time.Now()) // only the order of eviction is at stake
	return os.Link(content, name)
}

// evict removes the objects that were used longest ago, until those being downloaded fit.
func (c *Cache) evict() {
	type cached struct {
		folder string
		used   time.Time
		size   int64
	}
	var all []cached
	total := c.incoming.Load()
	entries, _ := os.ReadDir(filepath.Join(c.dir, objectsFolder)) // there may be none yet
	for _, entry := range entries {
		folder := filepath.Join(c.dir, objectsFolder, entry.Name())
		info, folderErr := entry.Info()
		if content, err := os.Stat(filepath.Join(folder, contentFile)); err == nil && folderErr == nil {
			all, total = append(all, cached{folder, info.ModTime(), content.Size()}), total+content.Size()
		}
	}
	slices.SortFunc(all, func(a, b cached) int { return a.used.Compare(b.used) })
	for _, oldest := range all {
		if total > c.maxBytes && os.RemoveAll(oldest.folder) == nil {
			total -= oldest.size
		}
	}
}
