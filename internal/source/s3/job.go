package s3

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/progress"
)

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
