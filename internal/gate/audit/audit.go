// Package audit writes one JSON line for each tool call.
package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/secret"
)

// Record is one call. It holds no error message, since those can quote data.
type Record struct {
	Time       time.Time       `json:"time"`
	Caller     string          `json:"caller"`
	Connection uint64          `json:"connection"`
	Source     string          `json:"source"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments"`
	// Outcome is ok, refused or error.
	Outcome      string  `json:"outcome"`
	ErrorType    string  `json:"errorType,omitempty"`
	Rows         int     `json:"rows"`
	Milliseconds float64 `json:"ms"`
}

// maxUnwritten bounds the records that wait in memory while the file cannot be written.
const maxUnwritten = 64 << 20

// Log is an audit file. It follows its path, so it can be rotated at any time.
type Log struct {
	path    string
	secrets []string

	mu        sync.Mutex
	file      *os.File
	opened    os.FileInfo
	unwritten []byte
}

// Open starts or continues a log, in which the secrets never show.
func Open(path string, secrets []string) (*Log, error) {
	l := &Log{path: path, secrets: secrets}
	return l, l.follow()
}

func (l *Log) follow() error {
	if now, err := os.Stat(l.path); err == nil && l.file != nil && os.SameFile(now, l.opened) {
		return nil
	}
	l.closeFile()
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	l.file = file
	if l.opened, err = file.Stat(); err == nil && l.opened.Mode().IsRegular() && l.opened.Mode().Perm() != 0o600 {
		err = file.Chmod(0o600)
	}
	if err != nil {
		l.closeFile()
	}
	return err
}

func (l *Log) flush() error {
	if err := l.follow(); err != nil {
		return err
	}
	n, err := l.file.Write(l.unwritten)
	l.unwritten = l.unwritten[n:]
	return err
}

// Ready fails unless the record of a call with arguments of this size is likely
// to be written, so that nothing runs unrecorded.
func (l *Log) Ready(size int) error {
	const otherFields = 4096
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.flush(); err != nil {
		return err
	}
	return reserve(l.file, int64(size)+otherFields)
}

// Write appends a record. One that fails is written as soon as that is possible again.
func (l *Log) Write(record Record) error {
	record.Source, record.Tool = l.redact(record.Source), l.redact(record.Tool)
	record.Arguments = l.redactArguments(record.Arguments)
	line, err := jsontext.Marshal(record)
	if err != nil {
		return fmt.Errorf("encoding a record: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unwritten) < maxUnwritten {
		l.unwritten = append(append(l.unwritten, line...), '\n')
	}
	return l.flush()
}

func (l *Log) redact(text string) string { return secret.Redact(text, l.secrets...) }

// redactArguments works on each decoded string, names and nested ones included,
// since escapes could hide a credential. All else stays as it was sent.
func (l *Log) redactArguments(arguments json.RawMessage) json.RawMessage {
	if len(arguments) == 0 {
		return json.RawMessage("{}")
	}
	arguments = bytes.ToValidUTF8(arguments, []byte("\uFFFD"))
	if !json.Valid(arguments) {
		return jsontext.AppendString(nil, l.redact(string(arguments)))
	}
	return jsonString().ReplaceAllFunc(arguments, func(quoted []byte) []byte {
		return jsontext.AppendString(nil, l.redact(string(jsontext.Text(quoted))))
	})
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// Close ends the log.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeFile()
}

func (l *Log) closeFile() {
	if l.file != nil {
		_ = l.file.Close() // each write has been checked
		l.file = nil
	}
}
