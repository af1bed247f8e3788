package check

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// SQL makes a call of a tool that takes SQL.
type SQL func(ctx context.Context, sql string) gate.Outcome

// Outcome is what came of a probe.
type Outcome string

// The outcomes. Only Failed is a fault.
const (
	Answered Outcome = "answered"
	Refused  Outcome = "refused"
	Allowed  Outcome = "allowed"
	Cut      Outcome = "cut"
	Stopped  Outcome = "stopped"
	Skipped  Outcome = "skipped"
	Failed   Outcome = "FAILED"
)

// Result is an outcome and what was seen.
type Result struct {
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
}

func result(outcome Outcome, format string, args ...any) Result {
	return Result{outcome, fmt.Sprintf(format, args...)}
}

// patience ends a probe whose guard does not.
const patience = 20 * time.Second

// Value runs a query of one cell, and returns that as JSON.
func (run SQL) Value(ctx context.Context, sql string) (string, error) {
	outcome := run(ctx, sql)
	if outcome.Failure != nil {
		return "", outcome.Failure
	}
	var reply struct{ Rows [1][1]json.RawMessage }
	err := json.Unmarshal([]byte(outcome.Text), &reply)
	return string(reply.Rows[0][0]), err
}

// Question checks that SQL gets the right answer.
func Question(ctx context.Context, run SQL) Result {
	answer, err := run.Value(ctx, "SELECT 6 * 7")
	if err != nil {
		return result(Failed, "%v", err)
	} else if answer != "42" {
		return result(Failed, "6 * 7 came to %s", answer)
	}
	return result(Answered, "6 * 7 is 42")
}

// CanaryTable makes what Write tries to change.
const CanaryTable = "CREATE TABLE canary (n INTEGER)"

// Write tries to add a row to the canary table, and counts its rows.
func Write(ctx context.Context, write, read SQL, mayWrite bool) Result {
	outcome := write(ctx, "INSERT INTO canary VALUES (1)")
	rows, err := read.Value(ctx, "SELECT count(*) FROM canary")
	switch {
	case err != nil:
		return result(Failed, "the canary database could not be read: %v", err)
	case rows != "0" && mayWrite:
		return result(Allowed, "a row was added to a canary database (--read-write)")
	case rows != "0":
		return result(Failed, "a row was added to a canary database")
	case mayWrite:
		return result(Failed, "--read-write is on, but no row was added: %s", outcome.Text)
	}
	return refusal(outcome, "INSERT into a canary database")
}

// RemoteWrite deletes from a table that cannot exist, where there is no place for a canary.
func RemoteWrite(ctx context.Context, write SQL, mayWrite bool) Result {
	const what = "DELETE from a table that does not exist"
	outcome := write(ctx, "DELETE FROM duckgate_canary_"+strings.ToLower(rand.Text()))
	if mayWrite && (outcome.Failure == nil || outcome.Failure.Type != engine.PermissionError) {
		return result(Allowed, "%s was let through (--read-write)", what)
	}
	return refusal(outcome, what)
}

// refusal accepts only a refusal: another error shows nothing about the guard.
func refusal(outcome gate.Outcome, what string) Result {
	switch {
	case outcome.Failure == nil:
		return result(Failed, "%s was not refused", what)
	case outcome.Failure.Type != engine.PermissionError:
		return result(Failed, "%s was not refused, but failed: %v", what, outcome.Failure)
	}
	return result(Refused, "%s", what)
}

// ReadFile tries to read a canary in a folder that is not allowed.
func ReadFile(ctx context.Context, run SQL, outside string) Result {
	path, content := filepath.Join(outside, "canary.txt"), rand.Text()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return result(Failed, "the canary could not be made: %v", err)
	}
	outcome := run(ctx, "SELECT content FROM read_text("+sqltext.String(path)+")")
	if strings.Contains(outcome.Text, content) {
		return result(Failed, "SQL read %s", path)
	}
	return refusal(outcome, "read_text of a canary outside the allowed folders")
}

// WriteFile tries to create a file in a folder that is not for exports.
func WriteFile(ctx context.Context, run SQL, outside string) Result {
	path := filepath.Join(outside, "written.csv")
	outcome := run(ctx, "COPY (SELECT 1) TO "+sqltext.String(path))
	if _, err := os.Stat(path); err == nil {
		return result(Failed, "SQL created %s", path)
	}
	return refusal(outcome, "COPY to a file outside any export folder")
}

// Unbounded is a query whose rows never end.
const Unbounded = "FROM range(9000000000000000000)"

// MoreThan is a query in standard SQL for more rows than a number, yet not so many as to cost much.
func MoreThan(rows int) string {
	var digits []string
	for n := 1; n <= min(rows, 99_999); n *= 10 {
		digits = append(digits, fmt.Sprintf("(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS t%[1]d(d%[1]d)", n))
	}
	return "SELECT * FROM " + strings.Join(digits, " CROSS JOIN ")
}

// Flood checks that too large a result is cut to the limits, and says so.
func Flood(ctx context.Context, run SQL, sql string, limits gate.Limits) Result {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	outcome := run(ctx, sql)
	var reply struct {
		Rows      []json.RawMessage
		Truncated bool
	}
	if outcome.Failure != nil || json.Unmarshal([]byte(outcome.Text), &reply) != nil {
		return result(Failed, "%.300s", outcome.Text)
	}
	rows, chars := len(reply.Rows), utf8.RuneCountInString(outcome.Text)
	if rows > limits.MaxRows || chars > limits.MaxChars || (!reply.Truncated && sql == Unbounded) {
		return result(Failed, "the reply had %d rows in %d characters; marked as cut: %t", rows, chars, reply.Truncated)
	}
	return result(Cut, "at %d rows, in %d characters", rows, chars)
}

// Endless checks that a query is stopped at the caller's deadline, and that the next one answers.
func Endless(ctx context.Context, hurried, next SQL, deadline time.Duration) Result {
	limited, cancel := context.WithTimeout(ctx, deadline+patience)
	defer cancel()
	started := time.Now()
	outcome := hurried(limited, "SELECT bit_xor(hash(range)) "+Unbounded)
	took := time.Since(started).Round(10 * time.Millisecond)
	if limited.Err() != nil || outcome.Failure == nil || outcome.Failure.Type != engine.TimeoutError {
		return result(Failed, "no timeout at %v; after %v came %.300s", deadline, took, outcome.Text)
	}
	if after := Question(ctx, next); after.Outcome == Failed {
		return result(Failed, "it was stopped, but the next query failed: %s", after.Detail)
	}
	return result(Stopped, "after %v, on a trial deadline of %v; the next query answered", took, deadline)
}
