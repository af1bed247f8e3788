package catalog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

func newSnapshot(response *engine.Response, defaultSchema string) *Snapshot {
	s := &Snapshot{byName: map[string][]*Table{}, version: response.Version, incomplete: response.Incomplete, hasColumns: len(response.Tables) > engine.ColumnsResult}
	s.loadDatabases(response.Tables, defaultSchema)
	byOID := map[string]*Table{}
	for row := range response.Tables[engine.TablesResult].Rows(0) {
		table := &Table{Database: text(row[1]), Schema: text(row[2]), Name: text(row[3]), View: isTrue(row[4]), Comment: text(row[5]), Rows: UnknownRows}
		if rows, err := strconv.ParseInt(text(row[6]), 10, 64); err == nil {
			table.Rows = rows
		}
		if !strings.HasPrefix(table.Name, engine.ReadingPrefix) {
			byOID[string(row[0])] = s.add(table)
		}
	}
	if s.hasColumns {
		s.loadColumns(response.Tables, byOID)
	}
	s.loadFiles(response.DataFiles)
	slices.SortFunc(s.Tables, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Kind(), b.Kind()), cmp.Compare(a.Name, b.Name))
	})
	return s
}

func (s *Snapshot) add(table *Table) *Table {
	key := sqltext.Fold(table.Name)
	s.Tables, s.byName[key] = append(s.Tables, table), append(s.byName[key], table)
	return table
}

func (s *Snapshot) loadDatabases(results []engine.Table, defaultSchema string) {
	for row := range results[engine.PlaceResult].Rows(0) {
		s.Database, s.Schema = text(row[0]), text(row[1])
		for _, entry := range splitOutsideQuotes(text(row[2]), ',') {
			place := slices.Concat([]string{s.Database}, splitNames(entry))
			s.searchPath = append(s.searchPath, [2]string(place[len(place)-2:]))
		}
	}
	s.searchPath = append(s.searchPath, [2]string{s.Database, defaultSchema})
	position := map[string]int{}
	for row := range results[engine.DatabasesResult].Rows(0) {
		position[text(row[0])] = len(s.Databases)
		s.Databases = append(s.Databases, Database{Name: text(row[0]), Type: text(row[1])})
	}
	for row := range results[engine.SchemasResult].Rows(0) {
		if i, ok := position[text(row[0])]; ok {
			s.Databases[i].Schemas = append(s.Databases[i].Schemas, text(row[1]))
		}
	}
}

func (s *Snapshot) loadColumns(results []engine.Table, byOID map[string]*Table) {
	for row := range results[engine.ColumnsResult].Rows(0) {
		if table := byOID[string(row[0])]; table != nil {
			table.Columns = append(table.Columns, Column{Name: text(row[1]), Type: text(row[2]), Nullable: isTrue(row[3]), Comment: text(row[4])})
		}
	}
	for row := range results[engine.KeysResult].Rows(0) {
		table := byOID[string(row[0])]
		switch {
		case table == nil:
		case jsontext.IsNull(row[2]):
			table.PrimaryKey = texts(row[1])
		default: // DuckDB's foreign keys stay within a schema
			for _, target := range s.matching([]string{text(row[2])}, table.Database, table.Schema) {
				table.ForeignKeys = append(table.ForeignKeys, ForeignKey{Columns: texts(row[1]), Target: target, TargetColumns: texts(row[3])})
			}
		}
	}
}

// loadFiles adds the tables of data files, which DuckDB knows only once they are read.
func (s *Snapshot) loadFiles(files []engine.DataFile) {
	for i, file := range files {
		found := s.matching([]string{file.Table}, file.Database, "main")
		if len(found) == 0 {
			found = append(found, s.add(&Table{Database: file.Database, Schema: "main", Name: file.Table}))
		}
		table := found[0]
		table.File, table.View, table.Rows, table.Comment = &files[i], false, UnknownRows, "From "+file.Path
		switch {
		case file.Problem != "":
			table.Comment = "Cannot be read: " + file.Problem
		case file.Read:
			table.Rows = file.Rows
		}
		for j, column := range table.Columns {
			table.Columns[j].Comment = file.ColumnNotes[column.Name]
		}
	}
}

// text returns a cell's text, NULL as empty.
func text(cell []byte) string {
	if jsontext.IsNull(cell) {
		return ""
	}
	return string(jsontext.Text(cell))
}

func texts(cell []byte) (list []string) {
	_ = json.Unmarshal(cell, &list) // the engine wrote it
	return list
}

func isTrue(cell []byte) bool { return string(cell) == "true" }
