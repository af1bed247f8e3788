package trino

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/text/secret"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A cluster's catalogs can be vast, slow or broken, so they are read in parts,
// the caller's own schema first, and a part that is too much is left out.
const (
	catalogTime  = 5 * time.Second
	partsAtOnce  = 4
	catalogBytes = 64 << 20
	namesShown   = 10
	reasonChars  = 100
)

var partBudget = engine.Budget{Rows: 200_000, Bytes: catalogBytes / 4, CellBytes: 1 << 16}

// part is one query of the catalog.
type part struct {
	// what names it if it is left out.
	what string
	// add puts its rows into the catalog.
	add   func(*engine.Catalog, *engine.Table)
	sql   string
	table engine.Table
	err   error
}

func (s *session) Catalog(ctx context.Context, withColumns bool) (*engine.Catalog, error) {
	header := *s.header.Load()
	catalog, schema := header.Get(catalogHeader), header.Get(schemaHeader)
	catalogs, err := remote.ReadTable(ctx, engine.Whole, s.query("SELECT catalog_name, connector_name FROM system.metadata.catalogs ORDER BY 1", header))
	if err != nil {
		return nil, err
	}
	place := engine.Place{Database: catalog, Schema: schema}
	found := &engine.Catalog{Current: place, SearchPath: []engine.Place{place}}
	found.AddDatabases(&catalogs)
	if !slices.ContainsFunc(found.Databases, func(d engine.Database) bool { return d.Name == catalog }) {
		return nil, engine.Errorf(engine.CatalogException, "Trino has no catalog %q that this user can see.", catalog).WithHint("SHOW CATALOGS lists them, and USE catalog.schema picks one.")
	}

	own := append(partsOf(catalog, schema, "=", withColumns), schemasOf(catalog))
	parts := slices.Concat(own, partsOf(catalog, schema, "<>", withColumns))
	for _, database := range found.Databases {
		if name := database.Name; name != catalog && name != "system" {
			parts = append(append(parts, schemasOf(name)), partsOf(name, "", "<>", withColumns)...)
		}
	}
	s.readParts(ctx, header, parts, len(own))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var leftOut []string
	for _, p := range parts {
		if failure, ok := errors.AsType[*engine.Error](p.err); ok && failure.Type == engine.IOException {
			return nil, failure // the connection is at fault, and not the catalog
		}
		if p.err != nil {
			reason := secret.Redact(strings.TrimSuffix(p.err.Error(), "."), s.engine.Secrets...)
			leftOut = append(leftOut, fmt.Sprintf("%s (%.*s)", p.what, reasonChars, reason))
			continue
		}
		p.add(found, &p.table)
	}
	if len(leftOut) > namesShown {
		leftOut = append(leftOut[:namesShown], fmt.Sprintf("%d more", len(leftOut)-namesShown))
	}
	if leftOut != nil {
		engine.Tell(ctx, "This leaves out "+strings.Join(leftOut, ", ")+". SQL and describe still reach them, and after USE catalog.schema that schema is read first.")
	}
	return found, nil
}

// readParts fills in the parts, the first so many of which are about the caller's own schema.
func (s *session) readParts(ctx context.Context, header http.Header, parts []part, own int) {
	// The caller's own schema is worth more of the call's time than the rest.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	briefly, cancel := context.WithTimeout(ctx, catalogTime)
	defer cancel()
	var size atomic.Int64
	var running errgroup.Group
	running.SetLimit(partsAtOnce)
	for i := range parts {
		running.Go(func() error {
			p, ctx := &parts[i], ctx
			if i >= own {
				ctx = briefly
			}
			p.err = ctx.Err()
			if p.err == nil {
				p.table, p.err = remote.ReadTable(ctx, partBudget, s.query(p.sql, header))
			}
			switch {
			case errors.Is(p.err, context.DeadlineExceeded):
				p.err = errors.New("too slow")
			case p.err == nil && (p.table.More || size.Add(int64(len(p.table.Data))) > catalogBytes):
				p.table, p.err = engine.Table{}, errors.New("too many")
			}
			return nil
		})
	}
	_ = running.Wait() // each part keeps its own error
}

func schemasOf(catalog string) part {
	return part{
		what: "the schemas of " + catalog, add: (*engine.Catalog).AddSchemas,
		sql: "SELECT catalog_name, schema_name FROM " + sqltext.Name(catalog) + ".information_schema.schemata WHERE schema_name <> 'information_schema' ORDER BY 2",
	}
}

// partsOf covers the schemas whose names compare so with one.
func partsOf(catalog, schema, comparison string, withColumns bool) []part {
	place := catalog
	if comparison == "=" {
		if schema == "" {
			return nil
		}
		place += "." + schema
	} else if schema != "" {
		place = "the rest of " + catalog
	}
	const key = "json_format(CAST(ARRAY[t.table_catalog, t.table_schema, t.table_name] AS JSON))"
	filter := func(column string) string {
		return fmt.Sprintf("%[1]s %[2]s %[3]s AND %[1]s <> 'information_schema'", column, comparison, sqltext.String(schema))
	}
	parts := []part{{
		what: "the tables of " + place, add: (*engine.Catalog).AddRelations,
		sql: fmt.Sprintf(`SELECT %s, t.table_catalog, t.table_schema, t.table_name, t.table_type = 'VIEW', c.comment, NULL
FROM %s.information_schema.tables t LEFT JOIN (SELECT * FROM system.metadata.table_comments WHERE catalog_name = %s AND %s) c
ON c.schema_name = t.table_schema AND c.table_name = t.table_name WHERE %s`,
			key, sqltext.Name(catalog), sqltext.String(catalog), filter("schema_name"), filter("t.table_schema")),
	}}
	if withColumns {
		parts = append(parts, part{
			what: "the columns of " + place, add: (*engine.Catalog).AddColumns,
			sql: fmt.Sprintf("SELECT %s, column_name, upper(data_type), is_nullable = 'YES', comment FROM %s.information_schema.columns t WHERE %s ORDER BY ordinal_position",
				key, sqltext.Name(catalog), filter("t.table_schema")),
		})
	}
	return parts
}

// dialect has no Sample: on a cluster even a count may scan the whole table.
var dialect = &engine.Dialect{Name: "Trino", Commonest: commonest}

// commonest counts exactly up to three times n distinct values.
func commonest(column engine.Column, n, chars int) string {
	name := sqltext.Name(column.Name)
	counts := fmt.Sprintf("approx_most_frequent(%d, CAST(%s AS BIGINT), %d)", n, name, 3*n)
	switch {
	case column.Type == "JSON":
		return "NULL"
	case column.Type == "BOOLEAN":
		counts = "histogram(" + name + ")"
	case chars > 0:
		counts = fmt.Sprintf("approx_most_frequent(%d, substr(CAST(%s AS VARCHAR), 1, %d), %d)", n, name, chars, 3*n)
	}
	return "transform(array_sort(map_entries(" + counts + "), (a, b) -> CAST(sign(b[2] - a[2]) AS INTEGER)), entry -> entry[1])"
}
