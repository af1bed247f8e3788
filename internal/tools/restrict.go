package tools

import "slices"

// Restrict narrows the served tools to a token's rights. Nil names mean all
// tools. Each one that remains is rebuilt, so that it neither does nor
// advertises more than the token may.
func Restrict(served []Tool, o Options, names []string, mayWrite bool) []Tool {
	if names == nil && (mayWrite || !o.ReadWrite) {
		return served
	}
	allowed := func(name string) bool { return names == nil || slices.Contains(names, name) }
	if o.ReadWrite && !mayWrite {
		o.ReadWrite, o.WritableMemory, o.guest = false, false, true
	}
	if !allowed("export") {
		o.Export = nil // COPY ... TO is the same right
	}
	builtins := Builtins(o)
	var narrowed []Tool
	for _, tool := range served {
		switch {
		case !allowed(tool.Name) || tool.Name == fetchMore.Name:
		case !tool.named:
			if b := builtins[slices.IndexFunc(builtins, func(b Builtin) bool { return b.Name == tool.Name })]; b.lacks == "" {
				narrowed = append(narrowed, b.Tool)
			}
		case mayWrite || !tool.Writes:
			narrowed = append(narrowed, tool)
		}
	}
	return WithFetchMore(narrowed)
}
