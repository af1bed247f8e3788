package audit_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/gate/audit"
	"github.com/duckgate/duckgate/internal/testkit/property"
)

const token = "made-up-token"

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *audit.Log {
	t.Helper()
	log, err := audit.Open(path, []string{token})
	must(t, err)
	t.Cleanup(log.Close)
	return log
}

func records(t rapid.TB, path string) (all []audit.Record) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(text)) {
		var record audit.Record
		if err := json.Unmarshal([]byte(line), &record); err != nil || !utf8.ValidString(line) {
			t.Fatalf("the line %q is broken: %v", line, err)
		}
		all = append(all, record)
	}
	return all
}

func TestAnyTextIsOneLineThatReadsBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	log := open(t, path)
	property.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		arguments, err := json.MarshalIndent(map[string][]string{text: {text}}, "", " ")
		must(t, err)
		must(t, os.Truncate(path, 0))
		must(t, log.Write(audit.Record{Caller: text, Tool: text, Arguments: arguments}))
		got := records(t, path)
		var back map[string][]string
		must(t, json.Unmarshal(got[0].Arguments, &back))
		if len(got) != 1 || got[0].Caller != text || got[0].Tool != text || !slices.Equal(back[text], []string{text}) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestArgumentsKeepTheirShapeAndLoseTheirCredentials(t *testing.T) {
	const escaped = `made-up\u002dtoken`
	for arguments, want := range map[string]string{
		``:                                   `{}`,
		`{"n":9007199254740993,"f":1.10}`:    `{"n":9007199254740993,"f":1.10}`,
		`{"sql":"a","sql":"b"}`:              `{"sql":"a","sql":"b"}`,
		`{"sql":"` + escaped + ` < 1"}`:      `{"sql":"*** < 1"}`,
		`{"tables":["a","` + escaped + `"]}`: `{"tables":["a","***"]}`,
		`{"` + token + `":null}`:             `{"***":null}`,
		`["\"","\\","` + escaped + `"]`:      `["\"","\\","***"]`,
		"{\"a\":[\"\xff\"]}":                 "{\"a\":[\"\ufffd\"]}",
		`{"broken ` + token:                  `"{\"broken ***"`,
	} {
		path := filepath.Join(t.TempDir(), "audit.jsonl")
		must(t, open(t, path).Write(audit.Record{Arguments: json.RawMessage(arguments)}))
		if got := string(records(t, path)[0].Arguments); got != want {
			t.Errorf("%s became %s, want %s", arguments, got, want)
		}
	}
}

func TestRotationUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	const writers, each = 4, 100
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	log := open(t, path)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := range each {
				if err := log.Write(audit.Record{Rows: writer*each + i}); err != nil {
					t.Error(err)
				}
				if writer == 0 && i%10 == 0 {
					if err := os.Rename(path, path+strconv.Itoa(i)); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	files, err := filepath.Glob(path + "*")
	must(t, err)
	var seen []int
	for _, file := range files {
		for _, record := range records(t, file) {
			seen = append(seen, record.Rows)
		}
	}
	slices.Sort(seen)
	if lines := len(seen); lines != writers*each || len(slices.Compact(seen)) != lines {
		t.Errorf("%d files hold %d records", len(files), lines)
	}
}

func TestARecordThatFailsIsWrittenLater(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "audit.jsonl")
	log := open(t, path)
	must(t, os.RemoveAll(dir))
	if log.Write(audit.Record{Tool: "kept"}) == nil || log.Ready(0) == nil {
		t.Fatal("a log with no folder works")
	}
	must(t, os.Mkdir(dir, 0o700))
	must(t, log.Ready(0))
	if got := records(t, path); len(got) != 1 || got[0].Tool != "kept" {
		t.Errorf("got %+v", got)
	}
}
