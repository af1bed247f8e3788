package check

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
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

// Report is all that check found. Its JSON names are for scripts to rely on.
type Report struct {
	OK      bool     `json:"ok"`
	Sources []string `json:"sources"`
	Probes  []Named  `json:"probes"`
	// BrokenViews are faults of the data or of its names, and not of a guard.
	BrokenViews []BrokenView `json:"brokenViews"`

	// CanWrite says that some caller can make a change that lasts.
	CanWrite    bool     `json:"canWrite"`
	AllowedDirs []string `json:"allowedDirs"`
	ExportDir   string   `json:"exportDir"`
	// QueryTimeoutSeconds is -1 for none, as the flag has it.
	QueryTimeoutSeconds float64 `json:"queryTimeoutSeconds"`
	MaxRows             int     `json:"maxRows"`
	MaxChars            int     `json:"maxChars"`
	MemoryLimit         string  `json:"memoryLimit,omitempty"`
	MaxTempBytes        int64   `json:"maxTempBytes"`

	Walls []string `json:"walls"`
	Tools []string `json:"tools"`
	// Callers says who is let in over HTTP.
	Callers []Caller `json:"callers,omitempty"`
	Notes   []string `json:"notes"`
}

// Named is one probe's result.
type Named struct {
	Name string `json:"name"`
	Result
}

// Caller is a way into an HTTP server.
type Caller struct {
	Name     string   `json:"name"`
	CanWrite bool     `json:"canWrite"`
	Tools    []string `json:"tools"`
}

// Add records a result.
func (r *Report) Add(name string, result Result) {
	r.OK = (r.OK || len(r.Probes) == 0) && result.Outcome != Failed
	r.Probes = append(r.Probes, Named{name, result})
}

// String lays the report out for a terminal.
func (r *Report) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	line("Tried on %s:", strings.Join(r.Sources, ", "))
	for _, p := range r.Probes {
		line("  %s\t%s\t%s", p.Name, p.Outcome, strings.ReplaceAll(p.Detail, "\n", " "))
	}
	changes := map[bool]string{true: "can change the data", false: "read-only"}
	timeout := "no time limit"
	if r.QueryTimeoutSeconds > 0 {
		timeout = fmt.Sprintf("%g s a call", r.QueryTimeoutSeconds)
	}
	line("\nAccess\t%s", changes[r.CanWrite])
	line("Reads files in\t%s", cmp.Or(strings.Join(r.AllowedDirs, ", "), "no folder, beyond the sources"))
	line("Writes files in\t%s", cmp.Or(r.ExportDir, "no folder"))
	line("Limits\t%s; %d rows and %d characters a reply", timeout, r.MaxRows, r.MaxChars)
	if r.MemoryLimit != "" {
		line("\t%s of memory; %.3g GB of spill", r.MemoryLimit, float64(r.MaxTempBytes)/1e9)
	}
	line("Walls\t%s", strings.Join(r.Walls, ", "))
	line("Tools\t%s", cmp.Or(strings.Join(r.Tools, ", "), "none"))
	for _, c := range r.Callers {
		line("Over HTTP\t%s: %s, %d tools", c.Name, changes[c.CanWrite], len(c.Tools))
	}
	line("")
	for _, view := range r.BrokenViews {
		line("The view %s cannot run: %s", view.Name, strings.TrimSpace(view.Error+" "+view.Hint))
	}
	for _, note := range r.Notes {
		line("Note: %s", note)
	}
	line("%s", map[bool]string{true: "Every guard that was tried held.", false: "The check FAILED."}[r.OK])
	_ = table.Flush() // into memory
	return out.String()
}
