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

// session speaks as much of the extended protocol as one unnamed statement needs.
type session struct {
	server  *Server
	socket  net.Conn
	wire    *pgproto3.Backend
	duck    *capi.Conn
	sql     string
	params  []engine.Param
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
	for {
		message, err := s.wire.Receive()
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.Parse:
			if s.sql = message.Query; s.server.options.IgnoreReadOnly && s.sql == "BEGIN TRANSACTION READ ONLY" {
				s.sql = "BEGIN"
			}
			s.wire.Send(&pgproto3.ParseComplete{})
		case *pgproto3.Bind:
			s.params = nil
			for i, value := range message.Parameters {
				s.params = append(s.params, engine.Param{Name: strconv.Itoa(i + 1), Type: "VARCHAR", Text: string(value), Null: value == nil})
			}
			s.wire.Send(&pgproto3.BindComplete{})
		case *pgproto3.Describe: // the columns go ahead of the rows
		case *pgproto3.Execute:
			if err := s.execute(); err != nil {
				s.wire.Send(&pgproto3.ErrorResponse{Severity: "ERROR", Code: "XX000", Message: err.Error()})
			} else {
				s.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte("OK")})
			}
		case *pgproto3.Sync:
			return nil
		default:
			return io.EOF
		}
	}
}

func (s *session) execute() error {
	s.running.Store(new(s.sql))
	defer s.running.Store(nil)
	statements, err := s.duck.Parse(s.sql)
	if err != nil {
		return err
	}
	defer statements.Close()
	if len(statements) != 1 {
		return errors.New("cannot insert multiple commands into a prepared statement")
	}
	result, err := s.duck.Execute(statements[0], s.params)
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
