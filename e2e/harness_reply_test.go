package e2e

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// reply is a tool's JSON reply. Its want methods fail the test that made the
// call, and can be chained.
type reply struct {
	t    *testing.T
	text string

	Success                bool
	Error, ErrorType, Hint string

	ColumnTypes []string
	// Rows holds numbers as json.Number.
	Rows                rowList
	RowCount, TotalRows int

	Truncated               bool
	Warning, Cursor, Notice string
}

// rowList stays empty where a reply's rows is a count, as in an export's.
type rowList [][]any

func (l *rowList) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode((*[][]any)(l))
}

// parseReply also checks what holds for every JSON reply.
func parseReply(t *testing.T, text string, isError bool) reply {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil || compact.String() != text {
		t.Fatalf("the reply is not compact JSON (%v): %.1000s", err, text)
	}
	r := fromJSON[reply](t, text)
	r.t, r.text = t, text
	r.want(r.Success != isError, "success to be the opposite of isError")
	r.want(r.Success || (r.Error != "" && r.ErrorType != ""), "an error and its type")
	r.want(r.RowCount == len(r.Rows), "rowCount to count the rows")
	r.want(!r.Truncated || r.Warning != "", "a warning with the cut")
	return r
}

// want stops the test, showing the reply, unless a condition holds.
func (r reply) want(holds bool, format string, args ...any) reply {
	r.t.Helper()
	if !holds {
		r.t.Fatalf("want "+format+"\nreply: %.1500s", append(args, r.text)...)
	}
	return r
}

func (r reply) wantSuccess() reply {
	r.t.Helper()
	return r.want(r.Success, "success")
}

// wantError checks the error's type, and words in the error or its hint.
func (r reply) wantError(errorType string, words ...string) reply {
	r.t.Helper()
	r.want(errorType != "", "the test to name the error's type")
	r.want(!r.Success && r.ErrorType == errorType, "an error %s", errorType)
	wantContains(r.t, r.Error+" "+r.Hint, words...)
	return r
}

// failure is an expected error, for a table of cases.
type failure struct{ errorType, words string }

func (r reply) wantFailure(f failure) {
	r.t.Helper()
	r.wantError(f.errorType, f.words)
}

// wantRowsUnless checks for the failure or, if that is zero, for the rows.
func (r reply) wantRowsUnless(f failure, rows string) {
	r.t.Helper()
	if f == (failure{}) {
		r.wantRows(rows)
	} else {
		r.wantFailure(f)
	}
}

// wantField compares one member of the reply with JSON text, byte for byte.
func (r reply) wantField(name, value string) reply {
	r.t.Helper()
	return r.want(r.field(name) == value, "%q to be %s", name, value)
}

// wantRows checks for a complete result with exactly these rows, given as JSON.
func (r reply) wantRows(rows string) reply {
	r.t.Helper()
	return r.wantSuccess().wantField("rows", rows).wantComplete()
}

func (r reply) wantComplete() reply {
	r.t.Helper()
	return r.wantSuccess().want(!r.Truncated && r.Cursor == "", "no cut")
}

func (r reply) wantCut() reply {
	r.t.Helper()
	return r.wantSuccess().want(r.Truncated, "a cut")
}

func (r reply) wantRowCount(rows int) reply {
	r.t.Helper()
	return r.wantSuccess().want(r.RowCount == rows, "%d rows, not %d", rows, r.RowCount)
}

// wantFits checks the reply's length in characters.
func (r reply) wantFits(chars int) reply {
	r.t.Helper()
	return r.want(r.chars() <= chars, "at most %d characters, not %d", chars, r.chars())
}

func (r reply) chars() int { return utf8.RuneCountInString(r.text) }

// field returns the JSON text of one member, or "" if there is none.
func (r reply) field(name string) string {
	r.t.Helper()
	return string(fromJSON[map[string]json.RawMessage](r.t, r.text)[name])
}

// scalar returns the first value of the first row.
func (r reply) scalar() any {
	r.t.Helper()
	return r.wantSuccess().want(len(r.Rows) > 0, "a row").Rows[0][0]
}
