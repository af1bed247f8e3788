// Package trino runs SQL on a Trino cluster.
package trino

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/source"
)

// Options configure an engine.
type Options struct {
	source.Trino
	Password, Token string
	ReadWrite       bool
}

// Open returns an engine without contacting the cluster.
func Open(options Options, helper *remote.Helper) (*remote.Engine, error) {
	if (options.Password != "" || options.Token != "") && !options.TLS {
		return nil, engine.Errorf(engine.ValueError, "A Trino password or token is only sent over TLS: end the source in ?tls=true, or unset it.")
	}
	e := remote.NewEngine(dialect, helper, options.Password, options.Token)
	if options.Password != "" { // as it travels, which a gateway may repeat
		e.Secrets = append(e.Secrets, base64.StdEncoding.EncodeToString([]byte(options.User+":"+options.Password)))
	}
	c := &client{Options: options, http: newHTTPClient(), engine: e}
	e.NewDriver = func(owner engine.Owner) remote.Driver {
		header := http.Header{"User-Agent": {"duckgate"}}
		for key, value := range map[string]string{
			"X-Trino-User": options.User, "X-Trino-Source": "duckgate", "X-Trino-Client-Info": url.PathEscape(owner.Name),
			catalogHeader: options.Catalog, schemaHeader: options.Schema, "X-Trino-Time-Zone": "UTC",
			// Without the first, times are rounded to milliseconds.
			"X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME", transactionHeader: "NONE",
		} {
			if value != "" {
				header.Set(key, value)
			}
		}
		s := &session{client: c, transient: owner.Transient}
		s.header.Store(&header)
		return s
	}
	return e, nil
}

const (
	catalogHeader     = "X-Trino-Catalog"
	schemaHeader      = "X-Trino-Schema"
	propertyHeader    = "X-Trino-Session"
	transactionHeader = "X-Trino-Transaction-Id"
)

// session is one caller. Trino keeps nothing of it: USE and the time zone travel with each request.
type session struct {
	*client
	transient bool
	// header is replaced, never changed.
	header atomic.Pointer[http.Header]

	mu sync.Mutex
	// spare is a read-only transaction that no statement has used, begun early to save a query the wait.
	spare  string
	closed bool
}

func (s *session) Validate(_ context.Context, query engine.Query) error {
	script, err := check(query, false, s.ReadWrite)
	if err != nil {
		return err
	}
	var used []string
	for _, statement := range script {
		used = append(used, statement.parameters()...)
	}
	return engine.MatchParams(query.Params, used)
}

func (s *session) Run(ctx context.Context, query engine.Query, out *remote.Output) error {
	script, err := check(query, out.Single, s.ReadWrite)
	if err != nil {
		return err
	}
	header := *s.header.Load()
	for i, statement := range script {
		sql := statement.text("", "", query.Params)
		if out.ColumnsOnly {
			sql = statement.text("SELECT * FROM (", ") LIMIT 0", query.Params)
		}
		produce := s.query(sql, header)
		switch {
		case statement.kind == changes:
			out.Changed, produce = true, s.write(sql, header)
		case statement.is(0, "explain"): // it can hold any statement, and run it
			produce = func(ctx context.Context, rows *remote.Rows) error {
				_, err := s.readInTransaction(ctx, sql, header, rows)
				return err
			}
		case statement.kind == moves:
			out.Changed, produce = true, func(ctx context.Context, _ *remote.Rows) error {
				told, err := s.read(ctx, sql, header, nil)
				header = withSettings(header, told)
				return err
			}
		}
		if err := out.Read(ctx, i == len(script)-1, statement.kind == changes, produce); err != nil {
			return err
		}
	}
	moved := slices.ContainsFunc(script, func(s statement) bool { return s.kind == moves })
	if moved && s.transient {
		engine.Tell(ctx, remote.TransientNotice)
	} else if moved {
		s.header.Store(&header)
	}
	return nil
}

// withSettings applies what Trino answered to USE or SET TIME ZONE.
func withSettings(header, told http.Header) http.Header {
	header = header.Clone()
	for from, to := range map[string]string{"X-Trino-Set-Catalog": catalogHeader, "X-Trino-Set-Schema": schemaHeader, "X-Trino-Set-Session": propertyHeader} {
		if value := told.Get(from); value != "" {
			header.Set(to, value)
		}
	}
	if told.Get("X-Trino-Clear-Session") != "" {
		header.Del(propertyHeader)
	}
	return header
}

func (s *session) query(sql string, header http.Header) remote.Producer {
	return func(ctx context.Context, rows *remote.Rows) error {
		_, err := s.read(ctx, sql, header, rows)
		return err
	}
}

// write commits by itself, which is all that most connectors can do.
func (s *session) write(sql string, header http.Header) remote.Producer {
	return func(ctx context.Context, rows *remote.Rows) error {
		r := post(sql, header)
		r.writes = true
		_, err := s.run(ctx, r, rows)
		if err != nil && (ctx.Err() != nil || engine.AsError(err).Type == engine.IOException) {
			engine.Notify(ctx, engine.Notice{Kind: engine.OutcomeUnknown, Text: "The write was not repeated, and may have taken effect: check before running it again."})
		}
		return err
	}
}
