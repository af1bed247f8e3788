package check

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
)

// Report is all that check found. Its JSON names are for scripts to rely on.
type Report struct {
	OK      bool     `json:"ok"`
	Sources []string `json:"sources"`
	Probes  []Named  `json:"probes"`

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
	for _, note := range r.Notes {
		line("Note: %s", note)
	}
	line("%s", map[bool]string{true: "Every guard that was tried held.", false: "The check FAILED."}[r.OK])
	_ = table.Flush() // into memory
	return out.String()
}
