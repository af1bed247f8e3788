package tools

// Options are the settings that shape the built-in tools.
type Options struct {
	// WritableMemory says that a source is an in-memory database that starts empty.
	WritableMemory bool
}

// Builtin returns the built-in tools to serve.
func Builtin(options Options) []Tool {
	return []Tool{executeQuery(options), fetchMore, listDatabases, listTables, listColumns}
}

var limitParam = Param{Name: "limit", Type: Integer, Minimum: new(1.0), Description: "Rows wanted; without it, a short preview."}
