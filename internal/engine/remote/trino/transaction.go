package trino

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/remote"
)

// A transaction lives on one cluster, and Trino Gateway picks a cluster for each
// statement without regard to that. The other clusters refuse the statement
// before running any of it, so it is sent until it reaches the right one.
const (
	maxMisses = 32
	// missPause keeps two statements from taking each other's turn for ever at a gateway that goes in rotation.
	missPause = 4 * time.Millisecond
	// hopelessTime is how long a gateway that never led back to a transaction is not tried again.
	hopelessTime = 10 * time.Minute
)

// routes is what has been seen of a gateway.
type routes struct {
	// scattered says that a statement has missed a transaction that was just begun.
	scattered atomic.Bool
	// hopeless is when a statement last missed it every time.
	hopeless atomic.Pointer[time.Time]
}

func (r *routes) seemHopeless() bool {
	since := r.hopeless.Load()
	return since != nil && time.Since(*since) < hopelessTime
}

// missed reports whether a statement did not run, for want of its transaction.
func missed(err error, rows *remote.Rows) bool {
	failure, ok := errors.AsType[*engine.Error](err)
	return ok && failure.Type == unknownTransaction && (rows == nil || rows.Columns == nil)
}

// read runs a statement whose first word, in Trino's grammar, starts no write.
// That alone must do behind a gateway that never leads back to a transaction.
func (s *session) read(ctx context.Context, sql string, header http.Header, rows *remote.Rows) (http.Header, error) {
	if !s.routes.seemHopeless() {
		told, err := s.readInTransaction(ctx, sql, header, rows)
		if !missed(err, rows) {
			return told, err
		}
		s.routes.hopeless.Store(new(time.Now()))
		slog.Warn("a gateway parts Trino's reads from their read-only transactions, so for a while only the statement check guards them", "host", s.Host)
	}
	return s.run(ctx, post(sql, header), rows)
}

// readInTransaction runs a statement in a read-only transaction of its own, which is never committed.
func (s *session) readInTransaction(ctx context.Context, sql string, header http.Header, rows *remote.Rows) (http.Header, error) {
	s.mu.Lock()
	spare := s.spare
	s.spare = ""
	s.mu.Unlock()
	if spare != "" {
		told, err := s.run(ctx, post(sql, within(spare, header)), rows)
		s.finish(spare, header)
		if !missed(err, rows) { // it may just have expired
			return told, err
		}
	}
	id, err := s.begin(ctx, header)
	if err != nil {
		return nil, err
	}
	defer s.finish(id, header)
	for range maxMisses {
		told, err := s.run(ctx, post(sql, within(id, header)), rows)
		if !missed(err, rows) {
			return told, err
		}
		s.routes.scattered.Store(true)
		time.Sleep(rand.N(missPause))
	}
	return nil, engine.Errorf(unknownTransaction, "The gateway at %s never sent the statement to the cluster that holds its read-only transaction, so it did not run.", s.Host).
		WithHint("Have the gateway route all requests with the source duckgate to one cluster.")
}

func within(id string, header http.Header) http.Header {
	header = header.Clone()
	header.Set(transactionHeader, id)
	return header
}

func (s *session) begin(ctx context.Context, header http.Header) (string, error) {
	told, err := s.run(ctx, post("START TRANSACTION READ ONLY", header), nil)
	id := told.Get("X-Trino-Started-Transaction-Id")
	if err == nil && id == "" {
		err = engine.Errorf(engine.PermissionError, "Trino at %s did not start a read-only transaction, so the query was not sent.", s.Host)
	}
	return id, err
}

func (s *session) finish(id string, header http.Header) {
	s.engine.Later(func(ctx context.Context) {
		s.renew(ctx, header)
		s.rollback(ctx, id, header)
	})
}

// renew begins the spare transaction. If that fails, the next query begins its own and reports why.
// Behind a gateway there is none, as a miss could not be told from its expiry.
func (s *session) renew(ctx context.Context, header http.Header) {
	wanted := func() bool { return s.spare == "" && !s.closed && !s.routes.scattered.Load() }
	s.mu.Lock()
	needed := wanted()
	s.mu.Unlock()
	if !needed {
		return
	}
	id, _ := s.begin(ctx, header)
	s.mu.Lock()
	if wanted() {
		s.spare, id = id, ""
	}
	s.mu.Unlock()
	s.rollback(ctx, id, header)
}

func (s *session) rollback(ctx context.Context, id string, header http.Header) {
	if id == "" {
		return
	}
	// If this fails, or reaches another cluster, which reports success, Trino expires the transaction.
	_, _ = s.run(ctx, post("ROLLBACK", within(id, header)), nil)
}

func (s *session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, header := s.spare, *s.header.Load()
	s.spare, s.closed = "", true
	s.engine.Later(func(ctx context.Context) { s.rollback(ctx, id, header) })
}
