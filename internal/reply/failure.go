package reply

import (
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Failure renders an error as a reply of at most maxChars characters.
func Failure(failure *engine.Error, notice string, maxChars int) string {
	for keep := maxChars; ; keep = keep * 3 / 4 {
		out := jsontext.AppendString([]byte(`{"success":false,"error":`), Shorten(failure.Message, keep))
		out = jsontext.AppendString(append(out, `,"errorType":`...), failure.Type)
		if failure.Hint != "" {
			out = jsontext.AppendString(append(out, `,"hint":`...), Shorten(failure.Hint, keep))
		}
		out = append(notes{notice: Shorten(notice, keep)}.appendMembers(out), '}')
		if utf8.RuneCount(out) <= maxChars || keep == 0 {
			return string(out)
		}
	}
}
