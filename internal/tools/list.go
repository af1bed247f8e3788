package tools

import (
	"cmp"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

// The list_ tools have the names and the replies of MotherDuck's server.

var listDatabases = Tool{
	Name:        "list_databases",
	Description: "List the databases.",
	Run: func(call *Call) (reply.Content, error) {
		snapshot, err := call.Cache.Get(call, catalog.Need{})
		if err != nil {
			return nil, err
		}
		type entry struct {
			Name string `json:"name"`
			Type string `json:"type"`
		}
		var entries []entry
		for _, database := range snapshot.Databases {
			if database.Name != catalog.TempDatabase {
				entries = append(entries, entry{database.Name, database.Type})
			}
		}
		return reply.List(struct {
			Databases reply.Items `json:"databases"`
			Count     int         `json:"databaseCount"`
		}{Count: len(entries)}, entries), nil
	},
}

type tableList struct {
	Database   string      `json:"database"`
	Schema     string      `json:"schema"`
	Tables     reply.Items `json:"tables"`
	TableCount int         `json:"tableCount"`
	ViewCount  int         `json:"viewCount"`
}

type listedTable struct {
	Schema  string  `json:"schema"`
	Name    string  `json:"name"`
	Type    string  `json:"type"`
	Comment *string `json:"comment"`
}

var listTables = Tool{
	Name:        "list_tables",
	Description: "List a database's tables and views, with comments.",
	Params:      []param.Param{{Name: "database", Type: param.String}, {Name: "schema", Type: param.String}},
	Run: func(call *Call) (reply.Content, error) {
		snapshot, err := call.Cache.Get(call, catalog.Need{Files: true})
		if err != nil {
			return nil, err
		}
		database, err := snapshot.FindDatabase(call.Args.String("database"))
		if err != nil {
			return nil, err
		}
		schema := call.Args.String("schema")
		if schema != "" {
			schema, err = catalog.FindSchema(database, schema)
			if err != nil {
				return nil, err
			}
		}
		tellUnserved(call, *database)
		tellStacks(call, snapshot, database.Name)
		list := tableList{Database: database.Name, Schema: cmp.Or(schema, "all")}
		entries := make([]listedTable, 0, len(snapshot.Relations))
		for _, table := range snapshot.Listed() {
			if table.Database == database.Name && (schema == "" || table.Schema == schema) {
				entries = append(entries, listedTable{table.Schema, table.Name, table.Kind(), nullIfEmpty(&table.Comment)})
				if table.View {
					list.ViewCount++
				}
			}
		}
		list.TableCount = len(entries) - list.ViewCount
		return reply.List(list, entries), nil
	},
}

// tellUnserved names the files in a folder that a listing of its tables leaves out.
func tellUnserved(call *Call, databases ...engine.Database) {
	for _, database := range databases {
		if database.Unserved != "" {
			call.Tell("Some files in %s are not served. %s", database.Name, database.Unserved)
		}
	}
}

// tellStacks says that a listing shows stacks in place of their files. An empty database is any.
func tellStacks(call *Call, snapshot *catalog.Snapshot, database string) {
	var unlisted []string
	for _, table := range snapshot.Relations {
		if table.File != nil && table.File.ListedAs != "" && (database == "" || table.Database == database) {
			unlisted = append(unlisted, table.Name)
		}
	}
	if len(unlisted) > 0 {
		call.Tell("%d files are listed only through the _all tables that stack them. Each is a table too, such as %s.", len(unlisted), shortName(unlisted[0]))
	}
}

type columnList struct {
	Database    string      `json:"database"`
	Schema      string      `json:"schema"`
	Table       string      `json:"table"`
	ObjectType  string      `json:"objectType"`
	Columns     reply.Items `json:"columns"`
	ColumnCount int         `json:"columnCount"`
}

type listedColumn struct {
	Name     string      `json:"name"`
	Type     engine.Type `json:"type"`
	Nullable bool        `json:"nullable"`
	Comment  *string     `json:"comment"`
}

var listColumns = Tool{
	Name:        "list_columns",
	Description: "List a table's columns, with types and comments.",
	Params:      []param.Param{{Name: "table", Type: param.String, Required: true}, {Name: "database", Type: param.String}, {Name: "schema", Type: param.String}},
	Run: func(call *Call) (reply.Content, error) {
		snapshot, err := call.Cache.Get(call, catalog.Need{Columns: true})
		if err != nil {
			return nil, err
		}
		table, err := snapshot.FindTable(call, call.Args.String("table"), call.Args.String("database"), call.Args.String("schema"))
		if err != nil {
			return nil, err
		}
		columns, err := catalog.CurrentColumns(call, table)
		entries := make([]listedColumn, len(columns))
		for i, column := range columns {
			entries[i] = listedColumn{column.Name, column.Type, !column.NotNull, nullIfEmpty(&columns[i].Comment)}
		}
		return reply.List(columnList{Database: table.Database, Schema: table.Schema, Table: table.Name, ObjectType: table.Kind(), ColumnCount: len(columns)}, entries), err
	},
}

func nullIfEmpty(text *string) *string {
	if *text == "" {
		return nil
	}
	return text
}

type databaseList struct {
	Database   string      `json:"currentDatabase"`
	Schema     string      `json:"currentSchema"`
	Version    string      `json:"version"`
	Extensions []string    `json:"extensions"`
	Databases  reply.Items `json:"databases"`
}

type listedDatabase struct {
	Name       string   `json:"name"`
	Type       string   `json:"type"`
	Schemas    []string `json:"schemas"`
	TableCount int      `json:"tableCount"`
	ViewCount  int      `json:"viewCount"`
}

// databaseInfo is served only by name, for those who come from the duckdb_mcp extension.
var databaseInfo = Tool{
	Name:        "database_info",
	Description: "Summarize the databases: schemas, table and view counts, version and extensions.",
	Run: func(call *Call) (reply.Content, error) {
		snapshot, err := call.Cache.Get(call, catalog.Need{})
		if err != nil {
			return nil, err
		}
		version, err := call.Query(engine.Query{SQL: "SELECT " + call.Dialect().Builtin + "version()", Budget: engine.Whole})
		if err != nil {
			return nil, err
		}
		counts := map[[2]string]int{}
		for _, table := range snapshot.Relations {
			counts[[2]string{table.Database, table.Kind()}]++
		}
		var entries []listedDatabase
		for _, d := range snapshot.Databases {
			if d.Name != catalog.TempDatabase {
				entries = append(entries, listedDatabase{d.Name, d.Type, append([]string{}, d.Schemas...), counts[[2]string{d.Name, "table"}], counts[[2]string{d.Name, "view"}]})
			}
		}
		return reply.List(databaseList{
			Database: snapshot.Current.Database, Schema: snapshot.Current.Schema,
			Version: version.Last().Texts()[0][0], Extensions: append([]string{}, snapshot.Extensions...),
		}, entries), nil
	},
}
