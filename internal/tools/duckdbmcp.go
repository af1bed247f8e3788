package tools

import (
	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// These two are served only by name, for those who come from the duckdb_mcp extension.

func execute(o Options) Tool {
	params := append(sqlParams("statement"), dryRunParam)
	return Tool{
		Name:        "execute",
		Description: "Run " + o.Dialect.Name + " SQL that changes data or tables. " + o.writeRule(),
		Params:      params,
		Writes:      true,
		Run: func(call *Call) (reply.Content, error) {
			sql, err := call.givenSQL(params, "statement")
			if err != nil {
				return nil, err
			}
			return call.runWithWrites(o, sql)
		},
	}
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
