package motherduck

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/text/sqltext"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/engine/progress"
	"github.com/duckgate/duckgate/internal/engine/remote"
)

// maxRowBytes bounds what one row can make the server allocate.
const maxRowBytes = 256 << 20

// conn is a connection to the endpoint, used by one call at a time.
type conn struct {
	pg     *pgconn.PgConn
	client *client
	// place is the caller's USE and time zone as this connection has them.
	place *place
	// readBegin is how it starts a transaction that cannot write, once that is known.
	readBegin string
	// abandoned says that a query was cut off, which ends the connection.
	abandoned bool
}

func (c *client) connect(ctx context.Context) (*conn, error) {
	if c.Token == "" {
		return nil, engine.Errorf(engine.PermissionError, "MotherDuck needs a token, and the server has none.").WithHint("Set motherduck_token in its environment.")
	}
	// What PostgreSQL's variables and files would add is overridden.
	config, err := pgconn.ParseConfig("host=localhost sslmode=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	config.Host, config.Port, config.Fallbacks = c.host, c.port, nil
	config.User, config.Password, config.Database = "postgres", c.Token, cmp.Or(c.Database, "md:")
	config.TLSConfig = &tls.Config{ServerName: c.host, MinVersion: tls.VersionTLS12}
	// The login has no limit of its own, since a large instance takes minutes to start.
	config.DialFunc, config.ConnectTimeout = (&net.Dialer{Timeout: remote.ConnectTime}).DialContext, 0
	if c.ConnectTimeout != nil {
		config.ConnectTimeout = *c.ConnectTimeout
	}
	config.RuntimeParams = map[string]string{"application_name": "duckgate"}
	if options := c.StartOptions(); options != "" {
		config.RuntimeParams["options"] = options
	}
	defer progress.Report(ctx, func() string { return "Waiting for MotherDuck to accept the connection" })()
	began := time.Now()
	pg, err := pgconn.ConnectConfig(ctx, config)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		pg.Frontend().SetMaxBodyLen(maxRowBytes)
		return &conn{pg: pg, client: c}, nil
	case ctx.Err() != nil:
		return nil, engine.Unfinished{Err: ctx.Err(), Waiting: "MotherDuck at " + c.Host + " did not answer, and may still be starting"}
	case !refused && config.ConnectTimeout > 0 && time.Since(began) >= config.ConnectTimeout:
		return nil, engine.Errorf(engine.TimeoutError, "MotherDuck at %s did not accept the connection within its connection_timeout of %v.", c.Host, config.ConnectTimeout).
			WithHint("It may still be starting: try again, or raise connection_timeout.")
	case refused && strings.HasPrefix(refusal.Code, "28"):
		return nil, engine.Errorf(engine.PermissionError, "MotherDuck at %s refused the token: %s.", c.Host, refusal.Message).
			WithHint("Check motherduck_token, and that --motherduck-host is in the account's region.")
	case refused:
		return nil, engine.Errorf(engine.IOException, "MotherDuck at %s refused the connection: %s.", c.Host, refusal.Message)
	default:
		return nil, engine.Errorf(engine.IOException, "Cannot reach MotherDuck at %s: %v.", c.Host, cmp.Or(errors.Unwrap(err), err))
	}
}

func (c *conn) usable() bool { return !c.abandoned && !c.pg.IsClosed() }

// close first cancels a query that was cut off, since the endpoint may not
// notice a closed connection until it has a row to send.
func (c *conn) close() {
	c.client.engine.Later(func(ctx context.Context) {
		if c.pg.IsClosed() { // pgconn is cancelling it
			select {
			case <-c.pg.CleanupDone():
			case <-ctx.Done():
			}
			return
		}
		if c.abandoned {
			_ = c.pg.CancelRequest(ctx) // closing is all that is left to try
		}
		_ = c.pg.Close(ctx)
	})
}

// statement is one statement, with the values of its parameters.
type statement struct {
	sql          string
	values       [][]byte
	unpreparable bool
}

// statementOf is SQL that was made of a step's.
func statementOf(sql string, step plan.Step, params []engine.Param) statement {
	s := statement{sql: sql, unpreparable: step.Unpreparable}
	for _, at := range step.Params {
		s.values = append(s.values, plan.ValueOf(params[at]))
	}
	return s
}

// queue lets no second statement hide from the check, however the service's parser differs from ours.
// The extended protocol takes only one. The simple one takes many, but not without a semicolon.
func (s statement) queue(frontend *pgproto3.Frontend) error {
	switch {
	case !s.unpreparable:
		frontend.Send(&pgproto3.Parse{Query: s.sql})
		frontend.Send(&pgproto3.Bind{Parameters: s.values})
		frontend.Send(&pgproto3.Describe{ObjectType: 'P'})
		frontend.Send(&pgproto3.Execute{})
		frontend.Send(&pgproto3.Sync{})
	case strings.Contains(s.sql, ";"):
		return engine.Refuse("A semicolon inside a statement with a dynamic PIVOT", "MotherDuck could take it for the start of another statement").
			WithHint("Write it as chr(59), or list the PIVOT's values with IN (...).")
	default:
		frontend.Send(&pgproto3.Query{String: s.sql})
	}
	return nil
}

// stream runs one statement. It calls start for each result, of which only the last has rows.
// It reads messages itself because pgconn's readers would drain a result that is no longer wanted.
func (c *conn) stream(ctx context.Context, s statement, start func([]pgproto3.FieldDescription), row func([][]byte) error) (tag string, err error) {
	frontend := c.pg.Frontend()
	if err := s.queue(frontend); err != nil {
		return "", err
	}
	c.abandoned = true
	interrupt := context.AfterFunc(ctx, func() { _ = c.pg.Conn().SetDeadline(time.Now()) })
	defer func() { c.abandoned = !interrupt() || c.abandoned }()
	if err := frontend.Flush(); err != nil {
		return "", c.lost(ctx, err)
	}
	var failure error
	for complete := false; ; {
		message, err := c.pg.ReceiveMessage(context.Background())
		if err != nil {
			return "", c.lost(ctx, err)
		}
		switch message := message.(type) {
		case *pgproto3.RowDescription:
			complete = false
			start(message.Fields)
		case *pgproto3.DataRow:
			if err := row(message.Values); err != nil {
				return "", err
			}
		case *pgproto3.CommandComplete:
			tag, complete = string(message.CommandTag), true
		case *pgproto3.ErrorResponse:
			failure = queryError(message)
		case *pgproto3.ReadyForQuery:
			if failure == nil && !complete {
				return "", c.lost(ctx, errors.New("the result has no end"))
			}
			c.abandoned = false
			return tag, failure
		}
	}
}

func (c *conn) lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return engine.Errorf(engine.IOException, "The connection to MotherDuck at %s was lost: %v.", c.client.Host, err)
}

func queryError(response *pgproto3.ErrorResponse) error {
	failure := dialect.RemoteError(response.Message)
	if response.Code == "25006" { // read_only_sql_transaction
		failure.Type, failure.Reason = engine.PermissionError, cmp.Or(failure.Reason, engine.ReadOnlyTransaction)
	}
	return failure
}

// texts runs one of duckgate's own statements. NULL comes as empty.
func (c *conn) texts(ctx context.Context, s statement) (rows [][]string, err error) {
	_, err = c.stream(ctx, s, func([]pgproto3.FieldDescription) {}, func(cells [][]byte) error {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func (c *conn) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := c.texts(ctx, statement{sql: sql}); err != nil {
			return err
		}
	}
	return nil
}

const (
	beginWrite    = "BEGIN TRANSACTION"
	beginReadOnly = "BEGIN TRANSACTION READ ONLY"
)

// begin starts a transaction. One that may not write starts only if the service is seen to enforce that.
func (c *conn) begin(ctx context.Context, writes bool) error {
	if writes {
		return c.exec(ctx, beginWrite)
	}
	if c.readBegin == "" {
		if err := c.findReadBegin(ctx); err != nil {
			return err
		}
	}
	return c.exec(ctx, c.readBegin)
}

// enforcesReadOnly tries a write that would change nothing, as every database has that schema.
// Only the transaction's refusal counts: a read-only database's says nothing of the other databases.
func (c *conn) enforcesReadOnly(ctx context.Context) (bool, error) {
	if err := c.exec(ctx, beginReadOnly); err != nil {
		return false, err
	}
	err := c.exec(ctx, "CREATE SCHEMA IF NOT EXISTS main")
	if engine.ReasonOf(err) == engine.ReadOnlyDatabase {
		var writable [][]string
		err = c.exec(ctx, "ROLLBACK", beginReadOnly)
		if err == nil {
			writable, err = c.texts(ctx, statement{sql: "SELECT database_name FROM system.main.duckdb_databases() WHERE NOT readonly AND NOT internal LIMIT 1"})
		}
		if err == nil && len(writable) == 0 {
			return true, c.exec(ctx, "ROLLBACK") // there is nothing that could be written
		}
		if err == nil {
			err = c.exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+sqltext.Name(writable[0][0], "main"))
		}
	}
	if !c.usable() {
		return false, err
	}
	return engine.ReasonOf(err) == engine.ReadOnlyTransaction, c.exec(ctx, "ROLLBACK")
}

func (c *conn) findReadBegin(ctx context.Context) error {
	enforced, err := c.enforcesReadOnly(ctx)
	if enforced && err == nil {
		c.readBegin = beginReadOnly
		return nil
	}
	if !c.usable() {
		return cmp.Or(err, ctx.Err())
	}
	// A read-scaling token leads to a replica, whose name says so.
	rows, err := c.texts(ctx, statement{sql: "SELECT * FROM __md_duckling_id()"})
	if !c.usable() {
		return cmp.Or(err, ctx.Err())
	}
	if len(rows) == 1 && regexp.MustCompile(`\.rs\.\d+$`).MatchString(rows[0][0]) {
		c.readBegin = beginWrite
		return nil
	}
	return engine.Errorf(engine.PermissionError, "Nothing was run: MotherDuck did not enforce a read-only transaction, and the token is not a read-scaling one.").
		WithHint("Start the server with a read-scaling token.")
}

// end commits the transaction or rolls it back.
func (c *conn) end(ctx context.Context, commit bool) error {
	if !commit {
		// The rows are whole by now, and a connection that fails here takes its transaction with it.
		c.abandoned = !c.usable() || c.exec(ctx, "ROLLBACK") != nil
		return nil
	}
	err := c.exec(ctx, "COMMIT")
	if err != nil && !c.usable() {
		engine.Notify(ctx, engine.UnknownOutcome)
	}
	return err
}
