package dialect

import (
	"regexp"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
)

// This file is the only one that reads DuckDB's messages.

// DisabledMark appears in the error that a call to a disabled function gets.
const DisabledMark = "disabled_by_duckgate"

// EffectMark is the name of a missing table, which stands in for computed SQL that could have changed something.
const EffectMark = "refused_by_duckgate"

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

// reasons lists DuckDB's words for each reason. A group holds the subject.
var reasons = sync.OnceValue(func() []reasonPattern {
	return []reasonPattern{
		{engine.MissingTable, regexp.MustCompile(`^Catalog Error: Table with name (?:"(?:.*\.)?(.*?)"|(.*?)) does not exist`)},
		{engine.MissingColumn, regexp.MustCompile(`^Binder Error: .*?(?i:column) (?:named |with name )?"(.+?)"(?m:$| not found| does not exist| in \w+ list not found)`)},
		{engine.ReadOnlyTransaction, regexp.MustCompile(`transaction is launched in read-only mode`)},
		{engine.ReadOnlyDatabase, regexp.MustCompile(`(?:"([^"]*)" which )?is attached in read-only mode`)},
		{engine.FileDenied, regexp.MustCompile(`^Permission Error: .*?Cannot access(?: file "(.*)" - )?`)},
		{engine.Locked, regexp.MustCompile(`^IO Error: (?s:.*?)(?:Could not set lock|File is already open in)`)},
		{engine.Invalidated, regexp.MustCompile(`has been invalidated`)},
		{engine.GlobalSetting, regexp.MustCompile(`cannot be (?:re)?set locally`)},
	}
})

type reasonPattern struct {
	reason engine.Reason
	words  *regexp.Regexp
}

// RemoteError classifies the message of a DuckDB that runs elsewhere. It leaves
// out the lines that quote SQL, which the caller did not write so.
func RemoteError(message string) *engine.Error {
	cause, _, _ := strings.Cut(message, "\n\nLINE ")
	failure := &engine.Error{Type: className(cause), Message: cause}
	for _, r := range reasons() {
		if match := r.words.FindStringSubmatch(cause[:min(len(cause), longestRead)]); match != nil {
			failure.Reason, failure.Subject = r.reason, strings.Join(match[1:], "")
			break
		}
	}
	switch failure.Reason {
	case engine.ReadOnlyTransaction, engine.ReadOnlyDatabase:
		failure.Type = engine.PermissionError
	case engine.MissingColumn:
		_, candidates, _ := strings.Cut(cause, "Candidate bindings:")
		failure.Candidates, _, _ = strings.Cut(candidates, "\n")
	}
	return failure
}

// longestRead bounds the search of a message, which can quote a whole value.
const longestRead = 16 << 10

var calledFunction = regexp.MustCompile(`function call "+(\w+)`)

// LocalError classifies the message of a worker's DuckDB, and names the flag behind a limit.
func LocalError(message string) *engine.Error {
	failure := RemoteError(message)
	cause := failure.Message
	says := func(text string) bool { return strings.Contains(cause, text) }
	failure.Message, _, _ = strings.Cut(message, "\n\nStack Trace:")
	switch {
	case says(DisabledMark):
		return disabled(calledFunction.FindStringSubmatch(cause))
	case failure.Reason == engine.MissingTable && failure.Subject == EffectMark:
		return engine.RefuseChange("Computed SQL that may checkpoint, advance a sequence or compute more SQL", true)
	case says("configuration has been locked"):
		failure.Type = engine.PermissionError
	case failure.Reason == engine.FileDenied:
		failure.Hint = "SQL can read files only in folders given with --allow-dir, and cannot use the network."
	case failure.Type == engine.OutOfMemoryException && says("max_temp_directory_size"):
		failure.Message, failure.Hint = failure.FirstLine(), "The query spilled more than --max-temp-size allows. Filter or aggregate earlier."
	case failure.Type == engine.OutOfMemoryException:
		failure.Message, failure.Hint = failure.FirstLine(), "The query needs more than --memory-limit allows. Filter or aggregate earlier."
	case says("Max expression depth limit"):
		failure.Message = "Parser Error: the SQL is nested too deeply; the maximum expression depth is 1000."
	case says("extension") && (says("exists in the") || says("requires the extension") || says("INSTALL ")):
		withoutInstallAdvice(failure)
	}
	return failure
}

func disabled(call []string) *engine.Error {
	switch {
	case call == nil:
		return engine.RefuseOutOfReach("This function")
	case strings.HasSuffix(call[1], "checkpoint"):
		return engine.RefuseChange(call[1]+"()", false)
	}
	return engine.RefuseOutOfReach(call[1] + "()")
}

var installAdvice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\s*(?:Please try installing|You can try "|Install it first).*?INSTALL (\w+).*`)
})

// withoutInstallAdvice puts the flag in place of DuckDB's advice, since the server refuses INSTALL, LOAD and SET.
func withoutInstallAdvice(failure *engine.Error) {
	name := "NAME"
	if at := installAdvice().FindStringSubmatchIndex(failure.Message); at != nil {
		failure.Message, name = failure.Message[:at[0]], failure.Message[at[2]:at[3]]
	} else if !strings.Contains(failure.Message, "exists in the") && !strings.Contains(failure.Message, "requires the extension") {
		return
	}
	failure.Hint = "Extensions load only at start, with --extension " + name + "."
}

var missingDatabase = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:Catalog|Binder) Error: (?:.* because schema "([^".]+)[^"]*"|Catalog "([^"]+)") does not exist`)
})

// MissingDatabase returns the first part of a dotted name, if a failure says that no database or schema is called so.
func MissingDatabase(failure *engine.Error) string {
	match := missingDatabase().FindStringSubmatch(failure.Message[:min(len(failure.Message), longestRead)])
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}
