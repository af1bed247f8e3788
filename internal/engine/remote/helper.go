package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/duckgate/duckgate/internal/text/sqltext"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/engine/local"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/scratch"
)

// Helper is a confined local DuckDB with no data and no credentials. It writes
// a remote's exports and checks DuckDB SQL, and starts when first needed.
type Helper struct {
	// Options holds the limits, and whether the server may write.
	Options local.Options

	mu     sync.Mutex
	closed bool
	// dir holds the rows of the exports that are under way.
	dir    *scratch.Folder
	worker *local.Backend
}

func (h *Helper) start() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return engine.Stopping()
	}
	if h.worker != nil {
		return nil
	}
	var err error
	h.dir, err = scratch.New()
	if err != nil {
		return err
	}
	options := h.Options
	// An empty database would be writable, and so would let changes through the check.
	options.Engine.Sources = []source.Source{{Name: "memory", Fill: "SELECT 1"}}
	// DuckDB would cache an export's rows, and with more threads hold them back to keep their order.
	options.Engine.InitSQL, options.Engine.Threads = "SET enable_external_file_cache = false", 1
	options.Engine.AllowDirs = []string{h.dir.Path}
	h.worker, err = local.Start(options)
	if err != nil {
		_ = h.dir.Remove() // it is empty, and the next try makes another
	}
	return err
}

// Plan puts DuckDB SQL through the statement check.
func (h *Helper) Plan(ctx context.Context, request plan.Request) ([]plan.Step, error) {
	if err := h.start(); err != nil {
		return nil, err
	}
	return h.worker.Plan(ctx, request)
}

func (h *Helper) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	if h.worker != nil {
		h.worker.Close()
		_ = h.dir.Remove() // each export has removed its own rows
	}
}

// spool holds all of a result on disk, a JSON object a row, for the helper to
// write out. So an export is the same file whichever engine gave the rows.
type spool struct {
	columns []Field
	file    *os.File
	writer  *bufio.Writer
	line    []byte
	// size stays within maxSize, and longest is that of one row.
	size, maxSize int64
	longest       int
}

func (h *Helper) newSpool() (*spool, error) {
	if err := h.start(); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(h.dir.Path, "*.jsonl")
	if err != nil {
		return nil, err
	}
	return &spool{file: file, writer: bufio.NewWriterSize(file, 1<<16), maxSize: h.Options.Engine.MaxTempSize}, nil
}

func (s *spool) add(appendCell func(out []byte, column int) []byte) error {
	s.line = s.line[:0]
	separator := byte('{')
	for i := range s.columns {
		s.line = strconv.AppendInt(append(s.line, separator, '"'), int64(i), 10)
		s.line, separator = appendCell(append(s.line, `":`...), i), ','
	}
	s.line = append(s.line, "}\n"...)
	s.longest = max(s.longest, len(s.line))
	s.size += int64(len(s.line))
	if s.size > s.maxSize {
		return engine.Errorf(engine.OutOfMemoryException, "The rows to export take more than %s on disk.", humanize.Bytes(uint64(s.maxSize))).
			WithHint("Export fewer, or raise --max-temp-size.")
	}
	_, err := s.writer.Write(s.line)
	return spoolError(err)
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return engine.Errorf(engine.IOException, "The rows to export could not be kept: %v", err)
}

func (s *spool) remove() {
	_ = s.file.Close() // it was flushed if it was used
	_ = os.Remove(s.file.Name())
}

func (h *Helper) export(ctx context.Context, s *spool, export engine.Export) (engine.File, error) {
	if err := s.writer.Flush(); err != nil {
		return engine.File{}, spoolError(err)
	}
	var outputs, inputs []string
	for i, column := range s.columns {
		outputs = append(outputs, fmt.Sprintf(`CAST("%d" AS %s) AS %s`, i, column.Type.localType(false), sqltext.Name(column.Name)))
		inputs = append(inputs, fmt.Sprintf(`"%d": %s`, i, sqltext.String(column.Type.localType(true))))
	}
	export.SQL = fmt.Sprintf("SELECT %s FROM read_json(%s, format = 'newline_delimited', records = true, hive_partitioning = false, maximum_object_size = %d, columns = {%s})",
		strings.Join(outputs, ", "), sqltext.String(s.file.Name()), s.longest+1, strings.Join(inputs, ", "))
	session := h.worker.NewSession(engine.Owner{})
	defer session.Close()
	file, err := session.Export(ctx, export)
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		// The caller wrote none of this SQL, and knows nothing of the spool.
		failure.Message = strings.ReplaceAll(dialect.RemoteError(failure.Message).Message, s.file.Name(), "the rows to export")
	}
	return file, err
}

// localType is the DuckDB type for a reply's JSON, or with asText the same shape made of strings.
func (t *Type) localType(asText bool) string {
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = field.Type.localType(asText)
		if t.Shape == Struct {
			parts[i] = sqltext.Name(field.Name) + " " + parts[i]
		}
	}
	switch {
	case t.Shape == List:
		return parts[0] + "[]"
	case t.Shape == Map:
		return "MAP(" + strings.Join(parts, ", ") + ")"
	case t.Shape == Struct && len(parts) > 0:
		return "STRUCT(" + strings.Join(parts, ", ") + ")"
	case t.Shape == Struct || t.Shape == Tuple:
		return "JSON"
	case t.Shape == Union || asText:
		return "VARCHAR"
	default:
		return t.Local
	}
}
