package datafile

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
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
	// spellings holds its name in the other letter cases that folders use.
	spellings []string
	// repeat counts the folders with the same key above its own.
	repeat int
	// texts holds its value in each file's path, still encoded, or hiveNull.
	texts []string
	// isRegular says that each file has it, written in a way that DuckDB understands.
	isRegular bool
}

// withPaths are the options that give read_parquet the column that keyValue reads.
var withPaths = "hive_partitioning = false, filename = " + sqltext.String(pathColumn)

// partitioned returns the query of a folder's table: the files' columns, and then the keys.
// DuckDB applies a filter on a key to the list of files, and opens only those that pass.
func (j *job) partitioned(ctx context.Context, all parquetParts, keys []partitionKey) (string, error) {
	if len(keys) == 0 {
		return j.readParts(all, j.table.Files, "hive_partitioning = false"), nil
	}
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
		repeats, err := j.repeatsColumn(ctx, key, all, at)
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
		if at < 0 && key.sqlType == textType && slices.Contains(key.texts, "NULL") {
			j.report.warn("The folder %s=NULL gives the text 'NULL'. If it means no value, use nullif(%s, 'NULL').", key.name, sqltext.NameIfNeeded(name))
		}
		ownWillDo = ownWillDo && name == key.name && key.isRegular
		types = append(types, sqltext.String(key.name)+": "+sqltext.String(key.sqlType))
	}
	if ownWillDo {
		return j.readParts(all, j.table.Files, "hive_partitioning = true, hive_types_autocast = false, hive_types = {"+strings.Join(types, ", ")+"}"), nil
	}
	return "SELECT " + strings.Join(outputs, ", ") + " " + j.readParts(all, j.table.Files, withPaths), nil
}

// repeatsColumn reports whether every row holds its folder's value in the column at a position, which may be -1.
// It reads only the files whose statistics leave that open.
func (j *job) repeatsColumn(ctx context.Context, key partitionKey, all parquetParts, at int) (bool, error) {
	if at < 0 {
		return false, nil
	}
	own, typed := all.columns[at], key
	typed.sqlType = own.sqlType
	var unsure []string
	for i, found := range all.footers {
		text, err := url.PathUnescape(key.texts[i])
		if err != nil || text == hiveNull || !found.constants[sqltext.Fold(key.name)].is(text, own.sqlType) {
			unsure = append(unsure, j.table.Files[i])
		}
	}
	if len(unsure) == 0 {
		return true, nil
	}
	differing, err := j.DB.Texts(ctx, fmt.Sprintf("SELECT 1 %s WHERE %s IS DISTINCT FROM %s OR (%[3]s IS NULL AND %s IS NOT NULL) LIMIT 1",
		j.readParts(all, unsure, withPaths), sqltext.Name(own.name), j.keyValue(typed, "TRY_CAST"), j.keyValue(key, "CAST")))
	return len(differing) == 0, err
}

// keyValue returns SQL that takes a key's value from the part of a file's path below the table's folder.
func (j *job) keyValue(key partitionKey, cast string) string {
	below := fmt.Sprintf("system.main.parse_dirpath(%s, 'system')[%d:]", sqltext.Name(pathColumn), utf8.RuneCountInString(j.table.folder)+1)
	start := func(name string) string { return sqltext.String(pathSeparator + name + "=") }
	for _, spelling := range key.spellings {
		below = fmt.Sprintf("system.main.replace(%s, %s, %s)", below, start(spelling), start(key.name))
	}
	text := fmt.Sprintf("system.main.string_split(system.main.string_split(%s, %s)[%d], %s)[1]", below, start(key.name), key.repeat+2, sqltext.String(pathSeparator))
	nulls := []string{hiveNull}
	if key.sqlType != textType {
		nulls = append(nulls, "NULL", "")
	}
	return fmt.Sprintf("%s(CASE WHEN NOT system.main.list_contains(%s, %s) THEN system.main.url_decode(%[3]s) END AS %s)", cast, sqltext.List(nulls), text, key.sqlType)
}

// partitionKeys finds the keys, in the order of their names.
func (j *job) partitionKeys() (keys []partitionKey) {
	var files []int // counts, for each key, those that have it in a regular way
	for i, path := range j.table.Files {
		var above []string
		for folder := range strings.SplitSeq(strings.TrimPrefix(filepath.Dir(path), j.table.folder), pathSeparator) {
			name, text, ok := strings.Cut(folder, "=")
			if !ok {
				continue
			}
			repeat := 0
			for _, other := range above {
				if sqltext.SameName(other, name) {
					repeat++
				}
			}
			above = append(above, name)
			at := slices.IndexFunc(keys, func(key partitionKey) bool { return key.repeat == repeat && sqltext.SameName(key.name, name) })
			if at < 0 {
				at, files = len(keys), append(files, 0)
				keys = append(keys, partitionKey{name: name, repeat: repeat, texts: slices.Repeat([]string{hiveNull}, len(j.table.Files))})
			}
			key := &keys[at]
			if name != key.name && !slices.Contains(key.spellings, name) {
				key.spellings = append(key.spellings, name)
			}
			key.texts[i] = text
			if name == key.name && !strings.ContainsAny(folder, "\\\n") && !strings.Contains(text, "=") {
				files[at]++
			}
		}
	}
	for i := range keys {
		keys[i].sqlType, keys[i].isRegular = keys[i].typeOfTexts(), files[i] == len(j.table.Files)
	}
	slices.SortFunc(keys, func(a, b partitionKey) int { return cmp.Or(cmp.Compare(a.name, b.name), a.repeat-b.repeat) })
	return keys
}

// typeOfTexts is not left to DuckDB, which would read zip=00501 as a number.
func (key partitionKey) typeOfTexts() string {
	c := newColumn(key.name)
	isPadded := slices.Contains([]string{"month", "day", "hour"}, strings.ToLower(key.name))
	for _, text := range key.texts {
		if isPadded && len(text) == 2 && text[0] == '0' && allDigits(text) {
			text = text[1:]
		}
		if text != "NULL" && text != hiveNull {
			c.observe(text, 0)
		}
	}
	c.decide(habits{})
	// DuckDB's own cast would not do, or would make one number of v=1.1 and v=1.10.
	if c.chosen != nil && (c.chosen.respelled.cell != "" || c.missing > 0 || c.doubt != "") {
		return textType
	}
	return c.sqlType
}
