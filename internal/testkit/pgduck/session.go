package pgduck

import (
	"errors"
	"io"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// session speaks the simple protocol, and as much of the extended one as one unnamed statement needs.
type session struct {
	server  *Server
	socket  net.Conn
	wire    *pgproto3.Backend
	duck    *capi.Conn
	running atomic.Pointer[string]
}

func (s *session) serve() error {
	for {
		s.wire.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		if err := s.wire.Flush(); err != nil {
			return err
		}
		if err := s.serveUntilSync(); err != nil {
			return err
		}
	}
}

func (s *session) serveUntilSync() error {
	var sql string
	var params []engine.Param
	for failed := false; ; {
		message, err := s.wire.Receive()
		if _, isSync := message.(*pgproto3.Sync); isSync || err != nil {
			return err
		}
		if failed {
			continue
		}
		switch message := message.(type) {
		case *pgproto3.Query:
			s.fail(s.execute(message.String, nil))
			return nil
		case *pgproto3.Parse:
			sql = message.Query
			if s.server.options.IgnoreReadOnly && sql == "BEGIN TRANSACTION READ ONLY" {
				sql = "BEGIN"
			}
			failed = s.fail(s.prepare(sql))
		case *pgproto3.Bind:
			for i, value := range message.Parameters {
				params = append(params, engine.Param{Name: strconv.Itoa(i + 1), Type: "VARCHAR", Text: string(value), Null: value == nil})
			}
			s.wire.Send(&pgproto3.BindComplete{})
		case *pgproto3.Describe: // the columns go ahead of the rows
		case *pgproto3.Execute:
			failed = s.fail(s.execute(sql, params))
		default:
			return io.EOF
		}
	}
}

// fail tells the client of an error, if there is one, with the code that the service gives DuckDB's.
func (s *session) fail(err error) bool {
	if err != nil {
		s.wire.Send(&pgproto3.ErrorResponse{Severity: "ERROR", Code: "XXUUU", Message: err.Error()})
	}
	return err != nil
}

// prepare refuses what DuckDB cannot prepare: several statements, which a dynamic PIVOT is too, or a query that does not bind.
func (s *session) prepare(sql string) error {
	statements, err := s.duck.Parse(sql)
	if err != nil {
		return err
	}
	defer statements.Close()
	if len(statements) != 1 || statements[0].Type == capi.MultiStatement {
		return engine.Errorf(engine.ValueError, "Invalid Input Error: Cannot prepare multiple statements at once!")
	}
	if statements[0].Type == capi.SelectStatement {
		err = s.duck.Bind(statements[0])
	}
	if err == nil {
		s.wire.Send(&pgproto3.ParseComplete{})
	}
	return err
}

func (s *session) execute(sql string, params []engine.Param) error {
	s.running.Store(&sql)
	defer s.running.Store(nil)
	statements, err := s.duck.Parse(sql)
	if err != nil {
		return err
	}
	defer statements.Close()
	for _, statement := range statements {
		if statement.Type == capi.MultiStatement { // a PIVOT first makes a type, which may get an empty result of its own
			s.wire.Send(&pgproto3.RowDescription{Fields: []pgproto3.FieldDescription{{Name: []byte("Count")}}})
			s.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte("OK")})
		}
		if err := s.run(statement, params); err != nil {
			return err
		}
		s.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte("OK")})
	}
	return nil
}

func (s *session) run(statement *capi.Statement, params []engine.Param) error {
	result, err := s.duck.Execute(statement, params)
	if err != nil {
		return err
	}
	defer result.Close()
	columns := 0
	for {
		chunk, err := result.Step()
		ended := errors.Is(err, io.EOF)
		if columns == 0 && (ended || chunk != nil) {
			columns, err = s.describe(result)
		}
		if chunk != nil {
			err = errors.Join(err, s.send(chunk, columns))
			chunk.Close()
		}
		if ended {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (s *session) describe(result *capi.Result) (int, error) {
	const bigint, text = 20, 25
	columns, err := result.Columns()
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		if fields[i] = (pgproto3.FieldDescription{Name: []byte(column.Name), DataTypeOID: text}); column.Type == "BIGINT" {
			fields[i].DataTypeOID = bigint
		}
	}
	s.wire.Send(&pgproto3.RowDescription{Fields: fields})
	return len(columns), err
}

func (s *session) send(chunk *capi.Chunk, columns int) error {
	vectors := make([]capi.Vector, columns)
	for i := range vectors {
		vector, err := chunk.Column(i)
		if err == nil {
			vectors[i], err = vector.Text()
		}
		if err != nil {
			return err
		}
	}
	cells := make([][]byte, columns)
	for row := range chunk.Len() {
		for i := range vectors {
			if cells[i] = nil; !vectors[i].IsNull(row) {
				cells[i] = append([]byte{}, capi.Values[capi.String](&vectors[i])[row].Bytes()...)
			}
		}
		s.wire.Send(&pgproto3.DataRow{Values: cells})
	}
	return s.wire.Flush()
}
