// Package reach decides, by their real paths, which local files DuckDB may use,
// and notes the version of each file that a call's SQL reads.
package reach

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/fileversion"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Guard holds the rules. Its functions are called as a capi.Judge is.
type Guard struct {
	// Allowed lists the folders that SQL may read. Spill is the worker's own.
	Allowed []string
	Spill   string
	// Databases lists the files of the served databases, their logs included.
	Databases func() []string
	// Data returns the served data files.
	Data func() datafile.Versions

	// calls maps the connection of each running call to its *Reads.
	calls sync.Map
}

// storagePrefixes start the names of the files that DuckDB keeps for itself in the spill folder.
var storagePrefixes = []string{"imported-", "duckdb_temp_"}

// Judge is a capi.Judge.
func (g *Guard) Judge(path string, use capi.Use, client capi.Client) string {
	target := paths.Real(path)
	watch, _ := g.calls.Load(client)
	reads, isWatched := watch.(*Reads)
	isData := g.Data()[target].Exists() || (isWatched && reads.listed.Files[target].Exists())
	isSpill := within(g.Spill, target)
	isDatabase := isOneOf(g.Databases(), target) || (isSpill && isStorage(target))
	switch {
	case isDatabase && client != 0:
		return `The file "` + path + `" belongs to a served database, and cannot be read as a file. Query its tables.`
	case isDatabase, isSpill:
		return ""
	case !isData && !slices.ContainsFunc(g.Allowed, func(dir string) bool { return within(dir, target) }):
		return `Cannot access file "` + path + `" - it leads outside the allowed folders`
	}
	if isWatched && (use == capi.Opening || isData) {
		reads.note(path, target)
	}
	return ""
}

// IsServed reports whether a path leads to a data file that is served, or was when a running call began.
func (g *Guard) IsServed(path string) bool {
	if g.Data()[path].Exists() { // if a link has taken its place, Judge sees that
		return true
	}
	target := paths.Real(path)
	served := g.Data()[target].Exists()
	g.calls.Range(func(_, watch any) bool {
		reads, _ := watch.(*Reads)
		served = served || reads.listed.Files[target].Exists()
		return !served
	})
	return served
}

// within also knows a folder in another letter case, where disks ignore that, unless a link has taken its place.
func within(folder, target string) bool {
	return target != "" && (paths.In(folder, target) || (runtime.GOOS != "linux" && paths.Resolve(folder) == folder && paths.Holds(folder, target)))
}

// isOneOf also knows a file by another spelling, or a hard link.
func isOneOf(files []string, target string) bool {
	if len(files) == 0 {
		return false
	}
	version := fileversion.Of(target)
	return slices.ContainsFunc(files, func(file string) bool { return file == target || version.SameFile(fileversion.Of(file)) })
}

func isStorage(target string) bool {
	name := strings.ToLower(filepath.Base(target))
	return slices.ContainsFunc(storagePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Reads holds the files that one call has read in place.
type Reads struct {
	guard  *Guard
	client capi.Client
	// listed holds the versions from which the data files' tables were made.
	listed datafile.Listing

	mu    sync.Mutex
	files datafile.Versions
}

// Watch notes what a connection reads, until Close.
func (g *Guard) Watch(client capi.Client, listed datafile.Listing) *Reads {
	reads := &Reads{guard: g, client: client, listed: listed}
	g.calls.Store(client, reads)
	return reads
}

// Close ends the watch.
func (r *Reads) Close() { r.guard.calls.Delete(r.client) }

func (r *Reads) note(path, target string) {
	path, err := paths.Anchor(path) // Verify may run in another working folder
	if err != nil {
		path = target
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.files[path]; known {
		return
	}
	version := fileversion.Of(path)
	switch listed, isListed := r.listed.Files[target]; {
	case isListed && listed.Changed == 0:
		return // a mirror does not change under a call
	case isListed && !r.listed.Admits(target, version):
		version = listed
	}
	if r.files == nil {
		r.files = datafile.Versions{}
	}
	r.files[path] = version
	fileversion.Settle(version)
}

// Verify fails if a file has changed since the call first read it.
func (r *Reads) Verify() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if path := r.files.Outdated(); path != "" {
		return engine.SourceChanged(path)
	}
	return nil
}
