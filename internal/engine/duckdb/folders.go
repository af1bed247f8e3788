package duckdb

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/sys/workdir"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A relative path in a DuckDB file's view or macro means a file beside that database. Any other
// means one in the folder where the server started. DuckDB knows only the process's working
// folder, which file_search_path merely adds to, so that is set for each statement that needs it.

// readsBesideDatabases reports whether there is a DuckDB file, and SQL can read any other file.
func (e *Engine) readsBesideDatabases() bool {
	readsFiles := len(e.options.AllowDirs) > 0 || slices.ContainsFunc(e.options.Sources, func(s source.Source) bool { return s.Data != "" })
	return readsFiles && len(e.files.List()) > 0
}

// inFolder runs a statement in the folder that its relative paths start from.
func (e *Engine) inFolder(ctx context.Context, r inspected, run func(check.Statement) error) error {
	folders, err := e.foldersOf(ctx, r)
	if err != nil {
		return err
	}
	statement, start := r.statement, workdir.Start()
	// Stored in a file, the statement's own relative path would come to mean another.
	stores := slices.ContainsFunc(statement.Actions, func(a check.Action) bool { return a.Kind == check.Change && a.MakesDefinition() }) &&
		slices.ContainsFunc(e.options.Sources, func(s source.Source) bool { return s.Path != "" && e.folderOf(s.Path) != start })
	pins := len(r.own.Paths) > 0 && (stores || (len(folders) > 0 && folders[start] == ""))
	if r.own.OtherPaths || r.own.GivenPaths || (len(r.own.Paths) > 0 && !pins) {
		folders[start] = "the SQL itself"
	}
	if stores && r.own.OtherPaths {
		engine.Tell(ctx, "Once stored, a path here that is relative, and not a plain string, starts from the database's folder. An absolute one is the same everywhere.")
	}
	if pins {
		script, err := e.walls.Check(r.conn.Conn, withAbsolutePaths(statement.Text, r.own.Paths, start))
		if err != nil {
			return err
		}
		defer script.Close()
		statement = script[0]
	}
	sorted := slices.Sorted(maps.Keys(folders))
	switch len(sorted) {
	case 0:
		return run(statement)
	case 1:
		err := workdir.In(ctx, sorted[0], func() error { return run(statement) })
		if err == nil || sorted[0] == start || !strings.Contains(err.Error(), "No files found") {
			return err
		}
		if folders[sorted[0]] == computedName {
			return engine.AsError(err).WithHint("Views here read relative paths from several folders, so SQL must name such a view outright, and not compute its name.")
		}
		return engine.AsError(err).WithHint("A relative path in %s starts from %s, its database's folder.", folders[sorted[0]], sorted[0])
	}
	return engine.Errorf(engine.ValueError, "One statement cannot follow relative paths from two folders: %s reads from %s, and %s from %s.",
		folders[sorted[0]], sorted[0], folders[sorted[1]], sorted[1]).WithHint("Copy one of them first, with CREATE TEMP TABLE ... AS, in this call or another.")
}

func withAbsolutePaths(sql string, relative []capi.Token, folder string) string {
	var respelled strings.Builder
	done := 0
	for _, path := range slices.SortedFunc(slices.Values(relative), func(a, b capi.Token) int { return a.Start - b.Start }) {
		// Not Join, which would resolve ".." without regard to links.
		respelled.WriteString(sql[done:path.Start] + sqltext.String(folder+string(filepath.Separator)+sqltext.Unquote(path.Text)))
		done = path.Start + len(path.Text)
	}
	return respelled.String() + sql[done:]
}

// folderOf returns where the relative paths of a database start, given its file, if any.
func (e *Engine) folderOf(file string) string {
	if !filepath.IsAbs(file) || paths.In(e.options.SpillDir, file) {
		return workdir.Start()
	}
	return filepath.Dir(paths.Resolve(file))
}

const computedName = "a computed name"

// foldersOf finds the folders that a statement's views and macros read from, each with the name of one that does.
func (e *Engine) foldersOf(ctx context.Context, r inspected) (map[string]string, error) {
	folders, all := map[string]string{}, r.definitions
	if len(all.LeadingTo("paths", (*check.References).HasPaths)) == 0 {
		return folders, nil
	}
	computes := func(sql *check.References) bool { return sql.ComputesSQL || sql.ComputesName }
	relevant := all.LeadingTo("paths or computed", func(sql *check.References) bool { return sql.HasPaths() || computes(sql) })
	computed := computes(r.own)
	if r.named(relevant) != "" {
		place, err := r.conn.Query(ctx, dialect.PlaceSQL, nil)
		if err != nil {
			return nil, err
		}
		var catalog engine.Catalog
		dialect.SetPlace(&catalog, &place)
		for _, u := range used(r, relevant, catalog.SearchPath) {
			computed = computed || computes(u.References)
			e.addFolder(folders, u)
		}
	}
	if !computed {
		return folders, nil
	}
	for _, d := range all.All { // a computed name may be that of any
		e.addFolder(folders, use{d, d.File})
	}
	if len(folders) > 1 { // better no file than the wrong one
		return map[string]string{e.options.readableDir(): computedName}, nil
	}
	return folders, nil
}

// use is a definition, and the database file, if any, of the SQL that names it.
type use struct {
	*conn.Definition
	from string
}

func (e *Engine) addFolder(folders map[string]string, u use) {
	name := cmp.Or(u.Database, conn.Temp) + "." + u.Name
	if len(u.Paths) > 0 || u.OtherPaths {
		folders[e.folderOf(u.File)] = name
	}
	if u.GivenPaths {
		folders[e.folderOf(u.from)] = name
	}
}

// used lists the relevant definitions that a statement names, and those that they name in turn.
func used(r inspected, relevant map[string]bool, searchPath []engine.Place) (found []use) {
	seen := map[use]bool{}
	var follow func(*check.References, string, []engine.Place)
	follow = func(sql *check.References, file string, searched []engine.Place) {
		for _, name := range sql.Names {
			if !relevant[name[len(name)-1]] {
				continue
			}
			for _, d := range meant(r.definitions.ByName[name[len(name)-1]], name[:len(name)-1], searched) {
				u := use{d, file}
				if seen[u] {
					continue
				}
				seen[u], found = true, append(found, u)
				if d.File == "" {
					follow(d.References, "", searchPath)
				} else {
					follow(d.References, d.File, []engine.Place{{Database: d.Database, Schema: d.Schema}, {Database: d.Database, Schema: "main"}})
				}
			}
		}
	}
	own := *r.own
	for _, action := range r.statement.Actions { // to replace a definition is not to use it
		if !action.MakesDefinition() {
			continue
		}
		if at := slices.IndexFunc(own.Names, func(name []string) bool { return slices.Equal(name, action.Targets[0].Name) }); at >= 0 {
			own.Names = slices.Concat(own.Names[:at], own.Names[at+1:])
		}
	}
	follow(&own, "", searchPath)
	return found
}

// meant picks, from the definitions of one name, those that DuckDB would look at first.
func meant(candidates []*conn.Definition, qualifier []string, searched []engine.Place) []*conn.Definition {
	places := slices.Concat([]engine.Place{{Database: conn.Temp, Schema: "main"}}, searched)
	switch len(qualifier) {
	case 0:
	case 1: // a schema, or a database
		for i := range places {
			places[i].Schema = qualifier[0]
		}
		places = append(places, engine.Place{Database: qualifier[0], Schema: "main"})
	default:
		places = []engine.Place{{Database: qualifier[0], Schema: qualifier[1]}}
	}
	var found []*conn.Definition
	for i := 0; i < len(places) && len(found) == 0; i++ {
		for _, d := range candidates {
			if sqltext.SameName(d.Database, places[i].Database) && sqltext.SameName(d.Schema, places[i].Schema) {
				found = append(found, d)
			}
		}
	}
	for _, d := range candidates {
		if d.Database == "" { // just made, in a place that is not known
			found = append(found, d)
		}
	}
	return found
}
