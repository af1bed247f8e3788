package datafile

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// stranger is a file in a served folder that is no table.
type stranger struct {
	path   string
	isLink bool
}

// strangerKind is a kind of file that may hold data and is not served.
type strangerKind struct {
	name, remedy string
	extensions   []string
}

var (
	textKind      = &strangerKind{name: "text files", remedy: "if one holds a table, name it as a source, or under files in the config"}
	linkKind      = &strangerKind{name: "links", remedy: "they are not followed; name one as a source"}
	strangerKinds = []*strangerKind{
		textKind,
		{"other spreadsheets", "save as .xlsx or .csv", []string{".xls", ".xlsb", ".ods", ".numbers"}},
		{"archives", "unpack them", []string{".zip", ".7z", ".rar", ".tar", ".tgz", ".gz", ".zst", ".bz2", ".xz"}},
		{"DuckDB files", "name one as a source", []string{".duckdb", ".ddb"}},
		{"SQLite files", "export their tables as CSV", []string{".sqlite", ".sqlite3", ".db3"}},
		{"database files", "name a DuckDB file as a source; export another's tables as CSV", []string{".db", ".mdb", ".accdb", ".dbf"}},
		{"other data formats", "convert to Parquet or CSV", []string{".avro", ".orc", ".arrow", ".feather", ".xml", ".sav", ".dta", ".sas7bdat", ".rds", ".rdata", ".h5"}},
		linkKind,
	}
)

// clutter matches the names of files that have a data file's extension, but are known to hold none.
var clutter = regexp.MustCompile(`(?i)^(~\$|(read_?me|licen[cs]e|copying|notice|changelog|requirements)\b|thumbs\.db$)`)

// kind returns nil for a file that is unlikely to hold data.
func (s stranger) kind() *strangerKind {
	name := strings.ToLower(filepath.Base(s.path))
	switch {
	case clutter.MatchString(name):
		return nil
	case s.isLink:
		return linkKind
	case isPlainText(name):
		return textKind
	}
	for _, k := range strangerKinds {
		if slices.Contains(k.extensions, filepath.Ext(name)) {
			return k
		}
	}
	return nil
}

// Unserved says what the last scan found and does not serve, or returns "". It leaves out the files
// that another source serves and, unless there is no table at all, those that are unlikely to hold data.
func (s *Scanner) Unserved(servedElsewhere func(path string) bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return nameStrangers(s.root, s.unserved, slices.Collect(maps.Values(s.files)), s.logged, servedElsewhere)
}

// UnservedAmong is Unserved for files that are known only by their paths under root.
func UnservedAmong(root string, served, others []string) string {
	var files []*file
	for _, path := range served {
		files = append(files, &file{path: path, format: formatOf(filepath.Base(path))})
	}
	var strangers []stranger
	for _, path := range others {
		folders := strings.Split(displayPath(root, filepath.Dir(path)), "/")
		if !slices.ContainsFunc(folders, func(name string) bool { return slices.Contains(toolFolders, name) }) {
			strangers = append(strangers, stranger{path: path})
		}
	}
	return nameStrangers(root, strangers, files, nil, func(string) bool { return false })
}

func nameStrangers(root string, strangers []stranger, files []*file, logged lakes, servedElsewhere func(path string) bool) string {
	names, others := map[*strangerKind][]string{}, map[string]bool{}
	allLakes := logged.withIceberg(root, files)
	for _, one := range strangers {
		folder := filepath.Dir(one.path)
		isManifest := filepath.Base(folder) == "metadata" && allLakes[filepath.Dir(folder)] == iceberg
		switch k := one.kind(); {
		case isManifest, servedElsewhere(one.path):
		case k != nil:
			names[k] = append(names[k], displayPath(root, one.path))
		case len(files) == 0:
			others[cmp.Or(strings.ToLower(filepath.Ext(one.path)), "no extension")] = true
		}
	}
	var parts []string
	for _, k := range strangerKinds {
		if len(names[k]) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s): %s.", k.name, firstOf(names[k], 2), k.remedy))
		}
	}
	if len(others) > 0 {
		parts = append(parts, fmt.Sprintf("other files (%s): only CSV, TSV, JSON, Parquet and xlsx are read.", firstOf(slices.Sorted(maps.Keys(others)), 5)))
	}
	for i, part := range parts {
		parts[i] = strings.ToUpper(part[:1]) + part[1:]
	}
	return strings.Join(parts, " ")
}

// firstOf lists some names, and counts the rest.
func firstOf(names []string, most int) string {
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, fmt.Sprintf("%.80s", strings.ToValidUTF8(name, "?")))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}
