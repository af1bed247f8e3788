package datafile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// hasWildcard reports whether DuckDB would take a path for a pattern.
func hasWildcard(path string) bool { return strings.ContainsAny(path, "*?[") }

func (j *job) importParquet(ctx context.Context) error {
	files, kind := sqltext.List(j.table.Files), "VIEW"
	if !j.table.IsView() {
		kind = "TABLE"
		found, err := j.DB.Texts(ctx, "FROM glob("+files+")")
		if err != nil || !slices.Equal(slices.Concat(found...), j.table.Files) {
			return errors.New("DuckDB takes the *, ? or [ in its path for a pattern; rename it")
		}
	}
	options := "hive_partitioning = false"
	if types := j.partitionTypes(); types != "" {
		options = "hive_partitioning = true, hive_types_autocast = false, hive_types = {" + types + "}"
	}
	if j.table.folder != "" {
		options += ", union_by_name = true"
		j.report.note("One table of %d Parquet files.", len(j.table.Files))
	}
	j.report.View = fmt.Sprintf("FROM read_parquet(%s, %s)", files, options)
	return j.create(ctx, fmt.Sprintf("CREATE %s %s AS %s; SELECT count(*) FROM %[2]s", kind, j.Name, j.report.View))
}

// partitionTypes types the key=value folders itself, as DuckDB would read zip=00501 as a number.
func (j *job) partitionTypes() string {
	if j.table.folder == "" {
		return ""
	}
	columns := map[string]*column{}
	for _, path := range j.table.Files {
		for folder := range strings.SplitSeq(strings.TrimPrefix(filepath.Dir(path), j.table.folder), string(filepath.Separator)) {
			key, text, ok := strings.Cut(folder, "=")
			if !ok {
				continue
			}
			if columns[key] == nil {
				columns[key] = newColumn(key)
			}
			if text == "NULL" || text == "__HIVE_DEFAULT_PARTITION__" {
				continue
			}
			if len(text) == 2 && text[0] == '0' && allDigits(text) && slices.Contains([]string{"month", "day", "hour"}, strings.ToLower(key)) {
				text = text[1:]
			}
			columns[key].observe(text, 0)
		}
	}
	var types []string
	for _, key := range slices.Sorted(maps.Keys(columns)) {
		c := columns[key]
		c.decide(habits{})
		if c.chosen != nil && (c.chosen.respelled.cell != "" || c.missing > 0) { // DuckDB's own cast would not do
			c.sqlType = textType
		}
		types = append(types, sqltext.String(key)+": "+sqltext.String(c.sqlType))
	}
	return strings.Join(types, ", ")
}
