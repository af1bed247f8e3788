package catalog_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
)

// querier gives one answer to every request for the catalog, and keeps the last request.
type querier struct {
	catalog.Querier
	answer  engine.Catalog
	request engine.CatalogRequest
	// unlisted is the one query that Describe accepts. Any other fails with refusal.
	unlisted string
	refusal  error
}

func (q *querier) Catalog(request engine.CatalogRequest) (*engine.Catalog, error) {
	q.request = request
	return new(q.answer), nil
}

func (q *querier) Describe(sql string) ([]engine.Column, error) {
	if sql != q.unlisted {
		return nil, q.refusal
	}
	return []engine.Column{{Name: "found"}}, nil
}

// table takes database.schema.name, and columns as name or name:type. A star marks the primary key.
func table(path string, columns ...string) *catalog.Table {
	parts := strings.SplitN(path, ".", 3)
	t := &catalog.Table{Place: engine.Place{Database: parts[0], Schema: parts[1]}, Name: parts[2]}
	for _, column := range columns {
		column, isKey := strings.CutPrefix(column, "*")
		name, sqlType, typed := strings.Cut(column, ":")
		if !typed {
			sqlType = "INTEGER"
		}
		if isKey {
			t.PrimaryKey = append(t.PrimaryKey, name)
		}
		t.Columns = append(t.Columns, engine.Column{Name: name, Type: engine.Type(sqlType)})
	}
	return t
}

func serving(tables ...*catalog.Table) *querier {
	home := engine.Place{Database: "db", Schema: "main"}
	return &querier{answer: engine.Catalog{
		Current: home, SearchPath: []engine.Place{home, {Database: "db", Schema: "second"}},
		Databases: []engine.Database{{Name: "db"}, {Name: "other"}}, Relations: tables,
	}}
}

func get(t *testing.T, cache *catalog.Cache, q *querier, columns bool) *catalog.Snapshot {
	t.Helper()
	s, err := cache.Get(q, catalog.Need{Columns: columns})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func snapshotOf(t *testing.T, tables ...*catalog.Table) *catalog.Snapshot {
	t.Helper()
	return get(t, new(catalog.Cache), serving(tables...), true)
}

func pathOf(t *catalog.Table, err error) string {
	if err != nil {
		return strings.TrimSpace(err.Error() + " " + engine.AsError(err).Hint)
	}
	return t.Database + "." + t.Schema + "." + t.Name
}

// references holds tables whose names collide, and the shortest name of each.
var references = map[string]string{
	"temp.main.a": "a", "db.main.a": "db.main.a",
	"db.main.b": "b", "db.second.b": "second.b",
	"db.second.c": "c", "db.far.c": "far.c",
	"db.far.d": "far.d", "other.main.d": "other.main.d",
	"other.one.twin": "other.one.twin", "other.two.twin": "other.two.twin",
	"db.other.e":     "db.other.e", // other.e would also name a database
	"db.main.v1.csv": `"v1.csv"`, "db.main.order": `"order"`,
}

func colliding(t *testing.T) *catalog.Snapshot {
	t.Helper()
	var tables []*catalog.Table
	for path := range references {
		tables = append(tables, table(path))
	}
	return snapshotOf(t, tables...)
}

func TestNamesResolveByPrecedence(t *testing.T) {
	s := colliding(t)
	for _, c := range []struct{ name, database, schema, want string }{
		{"a", "", "", "temp.main.a"},
		{"B", "", "", "db.main.b"},
		{"c", "", "", "db.second.c"},
		{"d", "", "", "db.far.d"},
		{"other.d", "", "", "other.main.d"},
		{"d", `"OTHER"`, "", "other.main.d"},
		{"twin", "", "two", "other.two.twin"},
		{"v1.csv", "", "", "db.main.v1.csv"},
		{"twin", "", "", `The table name "twin" is ambiguous. Use one of: other.one.twin, other.two.twin.`},
		{"orders", "", "", `Table "orders" does not exist. Nearest: "order".`},
		{"a", "othr", "", `Database "othr" does not exist. Nearest: other.`},
	} {
		if got := pathOf(s.FindTable(nil, c.name, c.database, c.schema)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAReferenceIsShortAndLeadsBack(t *testing.T) {
	s := colliding(t)
	for _, listed := range s.Relations {
		path, reference := pathOf(listed, nil), s.Reference(listed)
		if back := pathOf(s.FindTable(nil, reference, "", "")); reference != references[path] || back != path {
			t.Errorf("%s is called %s, which leads to %s", path, reference, back)
		}
	}
}

func TestAnIncompleteCatalogAsksTheEngine(t *testing.T) {
	q := serving()
	q.answer.Incomplete, q.unlisted = true, `SELECT * FROM "db"."vast"."t"`
	s := get(t, new(catalog.Cache), q, true)
	if found, err := s.FindTable(q, "vast.t", "", ""); pathOf(found, err) != "db.vast.t" || len(found.Columns) != 1 {
		t.Errorf("got %+v, %v", found, err)
	}
	for errorType, want := range map[string]string{engine.CatalogException: `Table "u" does not exist.`, engine.IOException: "refused"} {
		q.refusal = engine.Errorf(errorType, "refused")
		if got := pathOf(s.FindTable(q, "u", "", "")); got != want {
			t.Errorf("after a %s, got %s", errorType, got)
		}
	}
}

func TestSearchRanks(t *testing.T) {
	noted, large := table("db.main.ledger"), table("db.far.event")
	noted.Comment, large.Rows = "One row for each refund", 1000
	s := snapshotOf(t, table("db.main.orders", "id", "customer_id"), table("db.main.OrderItems", "order_id"), table("db.main.customers"),
		table("db.main.categories"), table("db.main.store"), table("db.main.score"), table("db.main.event"), noted, large)
	for query, want := range map[string]string{
		"order":                  "orders OrderItems",
		"order_item":             "OrderItems orders",
		"customer":               "customers orders",
		"category":               "categories",
		"custmer":                "customers orders",
		"store":                  "store",
		"event":                  "far.event event",
		"the refunds per orders": "orders ledger OrderItems",
		"zebra":                  "",
	} {
		var got []string
		for _, match := range s.Search(query) {
			got = append(got, s.Reference(match.Table))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestJoins(t *testing.T) {
	facts := table("db.main.sales", "*sale_id", "buyer", "customer_id:BIGINT", "billing_address_id", "l_partkey", "product_id:VARCHAR", "shop_id", "region_id")
	facts.ForeignKeys = []engine.ForeignKey{{Columns: []string{"BUYER"}, Target: "customers", TargetColumns: []string{"id"}}}
	s := snapshotOf(t, facts, table("db.main.customers", "id"), table("db.main.customer_settings", "*customer_id"),
		table("db.main.dim_address", "name", "*id"), table("db.main.part", "p_partkey"), table("db.main.partsupp", "ps_partkey"),
		table("db.main.products", "id"), table("db.one.shops", "id"), table("db.two.shops", "id"),
		table("db.main.regions", "id"), table("db.far.regions", "id"))
	want := map[string]catalog.Join{
		"buyer":              {To: "customers.id"},
		"customer_id":        {To: "customers.id", Guess: true},
		"billing_address_id": {To: "dim_address.id", Guess: true},
		"l_partkey":          {To: "part.p_partkey", Guess: true},
		"region_id":          {To: "regions.id", Guess: true},
		// sale_id is the key itself, product_id has another type, and shop_id could mean either table.
	}
	for _, column := range facts.Columns {
		if got, _ := s.JoinOf(facts, column); got != want[column.Name] {
			t.Errorf("%s: got %+v, want %+v", column.Name, got, want[column.Name])
		}
	}
}

func TestHintsForMissingNames(t *testing.T) {
	q := serving(table("db.main.orders", "id", "total"), table("db.main.customers", "id", "email"), table("db.far.hidden", "secret"))
	const whole = "no\nLINE 1"
	for _, c := range []struct {
		sql           string
		failure       engine.Error
		message, hint string
	}{
		{"", engine.Error{Reason: engine.MissingTable, Subject: "ordrs"}, "no", "Nearest tables: orders."},
		{"FROM orders", engine.Error{Reason: engine.MissingColumn, Subject: "email", Candidates: ` "total"`}, "no", "Columns: orders(id, total). email is in customers."},
		{"FROM orders", engine.Error{Reason: engine.MissingColumn, Subject: "x", Candidates: ` "alias"`}, `no Candidates: "alias"`, "Columns: orders(id, total)."},
		{"FROM far.hidden", engine.Error{Reason: engine.MissingColumn, Subject: "x"}, "no", "Columns: far.hidden(secret)."},
		{"SELECT hidden", engine.Error{Reason: engine.MissingColumn, Subject: "hidden"}, whole, ""},
		{"", engine.Error{Reason: engine.MissingTable, Hint: "its own"}, whole, "its own"},
		{"FROM orders", engine.Error{Reason: engine.Locked}, whole, ""},
	} {
		c.failure.Message = whole
		got, ok := errors.AsType[*engine.Error](new(catalog.Cache).Explain(q, c.sql, &c.failure))
		if !ok || got.Message != c.message || got.Hint != c.hint {
			t.Errorf("%s: got %#v, want %q and %q", c.sql, got, c.message, c.hint)
		}
	}
}

func TestTheCacheNamesOnlyAVersionThatMeetsTheNeed(t *testing.T) {
	cache, q := new(catalog.Cache), &querier{answer: engine.Catalog{Version: 1}}
	get(t, cache, q, false)
	q.answer.Version = 2
	full := get(t, cache, q, true)
	if q.request.Known != 0 || !q.request.Columns {
		t.Errorf("with no columns cached, it asked for %+v", q.request)
	}
	q.answer.Unchanged = true
	if again := get(t, cache, q, false); again != full || q.request.Known != 2 {
		t.Errorf("it asked for %+v, and kept the snapshot: %v", q.request, again == full)
	}
}

func TestCallersShareTheLatestShareableSnapshots(t *testing.T) {
	shared := new(catalog.Shared)
	read := func(answer engine.Catalog, columns bool) (*catalog.Snapshot, []engine.Version) {
		q := &querier{answer: answer}
		s := get(t, &catalog.Cache{Shared: shared}, q, columns)
		return s, q.request.Shared
	}
	var snapshots [8]*catalog.Snapshot
	for version := 1; version < len(snapshots); version++ {
		snapshots[version], _ = read(engine.Catalog{Version: engine.Version(version), Shareable: true}, version%2 == 1)
	}
	read(engine.Catalog{Version: 9}, true)      // shows scratch state
	read(engine.Catalog{Shareable: true}, true) // of no known version
	for columns, want := range map[bool][]engine.Version{false: {7, 6, 5, 4, 3, 2}, true: {7, 5, 3}} {
		got, offered := read(engine.Catalog{Version: 5, Unchanged: true, Shareable: true}, columns)
		if got != snapshots[5] || !reflect.DeepEqual(offered, want) {
			t.Errorf("got version %d of %v, want 5 of %v", got.Version, offered, want)
		}
	}
}
