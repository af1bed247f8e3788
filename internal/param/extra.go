package param

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// clientNames are the arguments that clients add to a model's: Gemini CLI the first, and n8n the rest.
var clientNames = []string{"wait_for_previous", "toolCallId", "tool", "sessionId", "chatInput", "action"}

// checkExtra refuses an argument that the tool does not take, unless the call means the same without it.
func (r Reader) checkExtra(name string, given Args) error {
	known := slices.Contains(clientNames, name)
	fromClient := known || strings.HasPrefix(name, "_")
	folded := fold(name)
	misspells := func(declared string) bool {
		if known { // no slip of the hand, unless it is very near
			return isWithin(1, folded, fold(declared))
		}
		return isMisspelt(folded, fold(declared))
	}
	for _, p := range r.Params {
		standsIn := !fromClient && given[p.Name] == nil && sharesAnEnd(folded, fold(p.Name))
		if misspells(p.Name) || standsIn || (meansDryRun(name) && meansDryRun(p.Name)) {
			return Refuse(r.Params, "Unknown argument %.100q. Did you mean %q?", name, p.Name)
		}
	}
	switch {
	case meansDryRun(name):
		return Refuse(r.Params, "Unknown argument %.100q. This tool has no dry run, so nothing was run.", name)
	case slices.ContainsFunc(r.Claimed, misspells):
		return Refuse(r.Params, "Unknown argument %.100q.", name)
	case r.Writes && !fromClient:
		return Refuse(r.Params, "Unknown argument %.100q. This tool can write, so nothing was run.", name)
	}
	return nil
}

// fold drops what differs between dry_run, dryRun and --dry-run.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func meansDryRun(name string) bool {
	folded := fold(name)
	return folded == "dry" || folded == "isdry" || strings.Contains(folded, "dryrun") || isMisspelt(folded, "dryrun")
}

// isMisspelt allows one slip, or two in a long name. Swapped letters count as one.
func isMisspelt(name, declared string) bool {
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	return isWithin(1, name, declared) || (isWithin(2, name, declared) && (len(declared) >= 6 || slices.Equal(letters(name), letters(declared))))
}

// shortestWord keeps every short name from being a near miss of x or id.
const shortestWord = 3

func isWithin(edits int, name, declared string) bool {
	if len(declared) < shortestWord || len(name) > 2*len(declared) {
		return name == declared
	}
	return levenshtein.ComputeDistance(name, declared) <= edits
}

// sharesAnEnd matches table_name with table, and row_limit with limit, either way round.
func sharesAnEnd(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return len(b) >= shortestWord && (strings.HasPrefix(a, b) || strings.HasSuffix(a, b))
}

// ignoredNotice names as many as leave room for rows in the smallest reply.
func ignoredNotice(names []string) string {
	const room = 120
	var list strings.Builder
	for i, name := range names {
		quoted := fmt.Sprintf(" %.40q,", name)
		if list.Len()+len(quoted) > room {
			fmt.Fprintf(&list, " %d not shown", len(names)-i)
			break
		}
		list.WriteString(quoted)
	}
	return "Ignored arguments that this tool does not take:" + strings.TrimSuffix(list.String(), ",") + "."
}
