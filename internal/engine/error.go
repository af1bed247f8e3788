package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// The error types that duckgate adds to the database's own exception classes.
const (
	PermissionError   = "PermissionError"
	TimeoutError      = "TimeoutError"
	ValueError        = "ValueError"
	FileNotFoundError = "FileNotFoundError"
)

// DuckDB's exception classes that duckgate also raises or reacts to.
const (
	BinderException      = "BinderException"
	CatalogException     = "CatalogException"
	FatalException       = "FatalException"
	InternalException    = "InternalException"
	InterruptException   = "InterruptException"
	IOException          = "IOException"
	OutOfMemoryException = "OutOfMemoryException"
	ParserException      = "ParserException"
	TransactionException = "TransactionException"
)

// Reason is the cause of a failure, for the code that acts on it. No code looks at a Message.
type Reason int

// The reasons. Most failures have none.
const (
	// ReadOnlyServer and ReadOnlyCall refuse a change: no call could make it, or this one cannot.
	ReadOnlyServer Reason = iota + 1
	ReadOnlyCall
	// ReadOnlyTransaction and ReadOnlyDatabase are the database's own refusals. Subject is the database.
	ReadOnlyTransaction
	ReadOnlyDatabase
	// OutOfReach refuses what no caller may ever do.
	OutOfReach
	// FileDenied refuses to open the path in Subject.
	FileDenied
	// MissingTable and MissingColumn say that the name in Subject does not exist.
	MissingTable
	MissingColumn
	// GlobalSetting says that a setting cannot be changed for one connection alone.
	GlobalSetting
	// Locked says that another process holds a database file.
	Locked
	// Invalidated says that DuckDB wants a database attached afresh.
	Invalidated
	// NotFetched says that the Files of a mirror must be downloaded first.
	NotFetched
	// WorkerLost says that the worker ended under a call that may not have been the cause.
	WorkerLost
	// InitFailed is a failure of --init-sql. Starting again could repeat its writes.
	InitFailed
)

// Error is a failure as the caller sees it.
type Error struct {
	Type    string
	Message string
	// Hint says what to do about it. Where that depends on the caller's rights or
	// tools, it is left empty, and package tools words it from the Reason.
	Hint   string
	Reason Reason

	// The rest are details of some reasons.
	Subject string
	// Candidates is the engine's own list of columns that may have been meant.
	Candidates string
	// LockHolder is a process's ID, or zero if it is unknown.
	LockHolder int
	Files      []string
	// Started says that a statement had run before the Files were missed, so the call must not be sent again.
	Started bool
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an error of a type.
func Errorf(errorType, format string, args ...any) *Error {
	return &Error{Type: errorType, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// AsError returns err as an *Error, calling any failure but a file's internal.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return &Error{Type: IOException, Message: err.Error()}
	}
	return &Error{Type: InternalException, Message: err.Error()}
}

// ReasonOf returns a failure's reason. Nil has none.
func ReasonOf(err error) Reason {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Reason
	}
	return 0
}

// Because sets the reason.
func (e *Error) Because(reason Reason) *Error {
	e.Reason = reason
	return e
}

// Clip cuts a failure's texts, which can quote a value of any size, to more than a reply shows.
func Clip(err error) {
	const longest = 1 << 20
	failure, known := errors.AsType[*Error](err)
	if known && max(len(failure.Message), len(failure.Candidates)) > longest {
		failure.Message, failure.Candidates = ClipText(failure.Message, longest), ClipText(failure.Candidates, longest)
	}
}

// ClipText cuts a text to so many bytes, and marks the cut as replies do.
func ClipText(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…[cut]"
}

// FirstLine is the message without the SQL and the suggestions that an engine adds below it.
func (e *Error) FirstLine() string {
	line, _, _ := strings.Cut(e.Message, "\n")
	return line
}

// Refuse says that something, such as DELETE, is not allowed.
func Refuse(what, why string) *Error {
	return Errorf(PermissionError, "%s is not allowed: %s.", what, why)
}

// RefuseOutOfReach refuses what no caller may ever do.
func RefuseOutOfReach(what string) *Error {
	return Refuse(what, "it could reach beyond the served data").Because(OutOfReach)
}

// RefuseChange refuses a change, which another call to the server may be able to make.
func RefuseChange(what string, anotherCallCould bool) *Error {
	if anotherCallCould {
		return Refuse(what, "this call is read-only").Because(ReadOnlyCall)
	}
	return Refuse(what, "the server is read-only").Because(ReadOnlyServer)
}

// Stopping is the failure of a call that comes too late.
func Stopping() *Error { return Errorf(InterruptException, "The server is stopping.") }

// CheckCount refuses SQL with no statement and, if single is set, any but one query.
func CheckCount(statements int, startsWithQuery, single bool) error {
	switch {
	case statements == 0:
		return Errorf(ValueError, "The SQL holds no statement.")
	case single && (statements > 1 || !startsWithQuery):
		return Errorf(ValueError, "This takes exactly one query, such as a SELECT.")
	}
	return nil
}

// Unfinished is a context's error, with what the call was then waiting for.
type Unfinished struct {
	Err     error
	Waiting string
}

func (u Unfinished) Error() string { return u.Err.Error() + ": " + u.Waiting }

func (u Unfinished) Unwrap() error { return u.Err }
