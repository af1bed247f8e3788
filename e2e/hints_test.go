package e2e

import (
	"strings"
	"testing"
)

func TestErrorsCarryTheFix(t *testing.T) {
	t.Parallel()
	s := startCinema(t)
	s.query(t, "CREATE TEMP TABLE scratch (alpha INTEGER)").wantSuccess()
	const movies, customers = "movies(id, title, genre)", "crm.customers(id, full_name, churned)"
	for _, c := range []struct {
		sql, errorType string
		words          []string
	}{
		{"FROM customers", "CatalogException", []string{"crm.customers", "staging.customers"}},
		{"FROM bokings", "CatalogException", []string{"Nearest tables: bookings"}},
		{"FROM crm.movies", "CatalogException", []string{"Nearest tables: movies"}},
		{"FROM public.movies", "CatalogException", []string{"Nearest tables: movies"}},
		{"FROM cinema.public.movies", "CatalogException", []string{"Nearest tables: movies"}},
		{`FROM "größe der säle"`, "CatalogException", []string{`"Größe ""der"" Säle"`}},
		{"FROM scrach", "CatalogException", []string{"Nearest tables: scratch"}},
		{"SELECT name FROM movies", "BinderException", []string{movies}},
		{"SELECT m.name FROM movies m JOIN crm.customers c ON c.id = m.id", "BinderException", []string{movies, customers}},
		{"SELECT 1 FROM movies JOIN crm.customers USING (title)", "BinderException", []string{movies, customers}},
		{"SELECT * EXCLUDE (name) FROM movies", "BinderException", []string{movies}},
		{"SELECT churned FROM movies", "BinderException", []string{"churned is in crm.customers"}},
		{"SELECT beta FROM scratch", "BinderException", []string{"scratch(alpha)"}},
		{`SELECT x FROM "Größe ""der"" Säle"`, "BinderException", []string{`("select", "座席数")`}},
		{"SELECT headin FROM (SELECT title AS heading FROM movies)", "BinderException", []string{`"heading"`}},
		{"DELETE FROM movies", "PermissionError", []string{"--read-write"}},
		{"FROM read_csv(" + literal(writeFile(t, tempDir(t)+"/a.csv", "n\n1\n")) + ")", "PermissionError", []string{"--allow-dir"}},
		{"COPY movies TO 'a.csv'", "PermissionError", []string{"--export-dir"}},
		{"ATTACH ':memory:' AS other", "PermissionError", []string{"--allow-attach"}},
		{"SET default_order = 'desc'", "PermissionError", []string{"--allow-set"}},
	} {
		t.Run(c.sql, func(t *testing.T) { s.query(t, c.sql).wantError(c.errorType, c.words...) })
	}
	s.call(t, "describe", object{"query": "SELECT name FROM movies"}).wantError("BinderException", movies)
}

func TestOtherErrorsKeepDuckDBsAdvice(t *testing.T) {
	t.Parallel()
	r := startCinema(t).query(t, "SELECT title, count(*) FROM movies GROUP BY genre").wantError("BinderException", "ANY_VALUE")
	r.want(!strings.Contains(r.Hint, "Columns"), "no list of columns")
}
