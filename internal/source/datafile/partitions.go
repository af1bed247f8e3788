package datafile

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	pathSeparator = string(filepath.Separator)
	// pathColumn holds each row's file, under a name that no file's own column is likely to have.
	pathColumn = "duckgate: path of the file"
	// hiveNull is what Hive and Spark call the folder for NULL.
	hiveNull = "__HIVE_DEFAULT_PARTITION__"
)

// partitionKey is a key of the key=value folders below a table's own.
type partitionKey struct {
	name, sqlType string
	// files counts those that lie under such a folder.
	files int
}

// partitioned returns the query of a folder's table: the files' columns, and then the keys.
// DuckDB applies a filter on a key to the list of files, and opens only those that pass.
func (j *job) partitioned(ctx context.Context, all parquetParts) (string, error) {
	keys := j.partitionKeys()
	if len(keys) == 0 {
		return "FROM read_parquet(" + all.arguments + ", hive_partitioning = false)", nil
	}
	from := "FROM read_parquet(" + all.arguments + ", hive_partitioning = false, filename = " + sqltext.String(pathColumn) + ")"
	var outputs, types []string
	taken := map[string]bool{}
	for _, c := range all.columns {
		outputs, taken[sqltext.Fold(c.name)] = append(outputs, sqltext.Name(c.name)), true
	}
	// DuckDB's own reading of the paths is quicker. But it also takes keys from above
	// the table, wants every key in every path, and lets a key hide a column.
	ownWillDo := !strings.Contains(j.table.folder, "=") && j.table.IsView()
	for _, key := range keys {
		at := slices.IndexFunc(all.columns, func(c parquetColumn) bool { return sqltext.SameName(c.name, key.name) })
		repeats, err := j.repeatsColumn(ctx, key, all.columns, at, from)
		if err != nil {
			return "", err
		}
		name := key.name
		if repeats {
			name, key.sqlType = all.columns[at].name, all.columns[at].sqlType
			outputs[at] = j.keyValue(key, "CAST") + " AS " + sqltext.Name(name)
		} else {
			for taken[sqltext.Fold(name)] {
				name += "_folder"
			}
			outputs, taken[sqltext.Fold(name)] = append(outputs, j.keyValue(key, "CAST")+" AS "+sqltext.Name(name)), true
		}
		if at >= 0 && !repeats {
			j.report.warn("The files' column %s differs from the %s= in their folders' names, which is in the column %s.", quote(all.columns[at].name), key.name, quote(name))
		}
		ownWillDo = ownWillDo && name == key.name && key.files == len(j.table.Files)
		types = append(types, sqltext.String(key.name)+": "+sqltext.String(key.sqlType))
	}
	if ownWillDo {
		return "FROM read_parquet(" + all.arguments + ", hive_partitioning = true, hive_types_autocast = false, hive_types = {" + strings.Join(types, ", ") + "})", nil
	}
	return "SELECT " + strings.Join(outputs, ", ") + " " + from, nil
}

// repeatsColumn reports whether every row holds its folder's value in the column at a position, which may be -1.
func (j *job) repeatsColumn(ctx context.Context, key partitionKey, columns []parquetColumn, at int, from string) (bool, error) {
	if at < 0 {
		return false, nil
	}
	typed := j.keyValue(partitionKey{name: key.name, sqlType: columns[at].sqlType}, "TRY_CAST")
	differing, err := j.DB.Texts(ctx, fmt.Sprintf("SELECT 1 %s WHERE %s IS DISTINCT FROM %s OR (%[3]s IS NULL AND %s IS NOT NULL) LIMIT 1",
		from, sqltext.Name(columns[at].name), typed, j.keyValue(key, "CAST")))
	return len(differing) == 0, err
}

// keyValue returns SQL that takes a key's value from the part of a file's path below the table's folder.
func (j *job) keyValue(key partitionKey, cast string) string {
	below := fmt.Sprintf("system.main.parse_dirpath(%s, 'system')[%d:]", sqltext.Name(pathColumn), utf8.RuneCountInString(j.table.folder)+1)
	text := fmt.Sprintf("system.main.string_split(system.main.string_split(%s, %s)[2], %s)[1]", below, sqltext.String(pathSeparator+key.name+"="), sqltext.String(pathSeparator))
	nulls := []string{"NULL", hiveNull}
	if key.sqlType != textType {
		nulls = append(nulls, "")
	}
	return fmt.Sprintf("%s(CASE WHEN NOT system.main.list_contains(%s, %s) THEN system.main.url_decode(%[3]s) END AS %s)", cast, sqltext.List(nulls), text, key.sqlType)
}

// partitionKeys types the keys itself, as DuckDB would read zip=00501 as a number.
func (j *job) partitionKeys() (keys []partitionKey) {
	columns, files := map[string]*column{}, map[string]int{}
	for _, path := range j.table.Files {
		for folder := range strings.SplitSeq(strings.TrimPrefix(filepath.Dir(path), j.table.folder), pathSeparator) {
			key, text, ok := strings.Cut(folder, "=")
			if !ok {
				continue
			}
			if columns[key] == nil {
				columns[key] = newColumn(key)
			}
			files[key]++
			if text == "NULL" || text == hiveNull {
				continue
			}
			if len(text) == 2 && text[0] == '0' && allDigits(text) && slices.Contains([]string{"month", "day", "hour"}, strings.ToLower(key)) {
				text = text[1:]
			}
			columns[key].observe(text, 0)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(columns)) {
		c := columns[key]
		c.decide(habits{})
		if c.chosen != nil && (c.chosen.respelled.cell != "" || c.missing > 0) { // DuckDB's own cast would not do
			c.sqlType = textType
		}
		keys = append(keys, partitionKey{key, c.sqlType, files[key]})
	}
	return keys
}
