package duckdb

import (
	"errors"
	"regexp"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// classNames holds the exception classes that do not follow from their message's prefix.
var classNames = map[string]string{
	"TransactionContext": engine.TransactionException,
	"INTERNAL":           engine.InternalException,
	"FATAL":              engine.FatalException,
	"INTERRUPT":          engine.InterruptException,
	"Permission":         engine.PermissionError,
}

func className(message string) string {
	class, _, found := strings.Cut(message, " Error: ")
	if !found {
		return engine.InternalException
	}
	if name, ok := classNames[class]; ok {
		return name
	}
	var name strings.Builder
	for word := range strings.FieldsSeq(class) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String() + "Exception"
}

// RemoteError classifies the message of a DuckDB that runs elsewhere.
func RemoteError(message string) *engine.Error {
	cause, _, _ := strings.Cut(message, "\n\nLINE ") // the rest quotes SQL that the caller did not write so
	if strings.Contains(cause, "in read-only mode") {
		return &engine.Error{Type: engine.PermissionError, Message: cause}
	}
	return &engine.Error{Type: className(cause), Message: cause}
}

var calledFunction = regexp.MustCompile(`function call "+(\w+)`)

// translate gives DuckDB's errors their class, and the engine's own refusals
// the same form as those of the statement check. Other errors pass through.
func translate(err error) error {
	raw, ok := errors.AsType[*capi.Error](err)
	if !ok {
		return err
	}
	message, _, _ := strings.Cut(raw.Message, "\n\nStack Trace:")
	cause, _, _ := strings.Cut(message, "\n\nLINE ") // the rest quotes the caller's SQL
	says := func(text string) bool { return strings.Contains(cause, text) }
	failure := &engine.Error{Type: className(message), Message: message}
	switch {
	case says("transaction is launched in read-only mode"), says("is attached in read-only mode"):
		failure.Type, failure.Hint = engine.PermissionError, readWriteHint
	case says(capi.DisabledMark):
		name := "This function"
		if match := calledFunction.FindStringSubmatch(cause); match != nil {
			name = match[1] + "()"
		}
		return neverAllowed(name)
	case says("configuration has been locked"):
		failure.Type = engine.PermissionError
	case failure.Type == engine.PermissionError && says("Cannot access"):
		failure.Hint = "SQL can read files only in folders given with --allow-dir, and cannot use the network."
	case failure.Type == engine.OutOfMemoryException && says("max_temp_directory_size"):
		failure.Message, failure.Hint = firstLine(message), "The query spilled more than --max-temp-size allows. Filter or aggregate earlier."
	case failure.Type == engine.OutOfMemoryException:
		failure.Message, failure.Hint = firstLine(message), "The query needs more than --memory-limit allows. Filter or aggregate earlier."
	case says("Max expression depth limit"):
		failure.Message = "Parser Error: the SQL is nested too deeply; the maximum expression depth is 1000."
	case says("exists in the") && says("extension"), says("requires the extension"):
		failure.Hint = "Extensions load only at start, with --extension NAME."
	}
	return failure
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
