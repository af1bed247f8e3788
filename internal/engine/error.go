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
	TransactionException = "TransactionException"
)

// Error is a failure as the caller sees it.
type Error struct {
	Type    string
	Message string
	// Hint says what to do about it.
	Hint string
	// LockHolder is the process that holds a file's lock, if that is the cause.
	LockHolder int
	// Unfetched lists the files of a mirror for want of which the call was rolled back.
	Unfetched []string
	// Collateral says that the engine went down under a call that may not have
	// been the cause, so running it again may work.
	Collateral bool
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

// MissingTable returns the name of the table whose absence is the failure.
func (e *Error) MissingTable() (string, bool) {
	rest, isMissing := strings.CutPrefix(e.Message, "Catalog Error: Table with name ")
	name, _, found := strings.Cut(rest, " does not exist")
	if qualified, isQuoted := strings.CutPrefix(name, `"`); isQuoted { // the schema is missing too
		name = strings.TrimSuffix(qualified[strings.LastIndexByte(qualified, '.')+1:], `"`)
	}
	return name, isMissing && found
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

// UnknownOutcome is the notice for a call that may have been writing when its engine went down.
const UnknownOutcome = "The call was not repeated. Either all of its changes were committed or none: check before running it again."

// noticeError is a failure together with something else that the caller must be told.
type noticeError struct {
	error
	notice string
}

func (e noticeError) Unwrap() error { return e.error }

// WithNotice adds a notice, which may be empty, to a failure.
func WithNotice(err error, notice string) error {
	if notice == "" {
		return err
	}
	return noticeError{err, strings.TrimSpace(Notice(err) + " " + notice)}
}

// Notice returns what WithNotice added to a failure.
func Notice(err error) string {
	with, _ := errors.AsType[noticeError](err)
	return with.notice
}

// LostState is the notice for a caller whose scratch state ended with its worker.
const LostState = "Scratch state was lost when the database engine restarted: temp tables, variables, USE and anything written to :memory: are gone."
