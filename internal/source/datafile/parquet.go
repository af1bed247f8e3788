package datafile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unique"

	"golang.org/x/sync/errgroup"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// hasWildcard reports whether DuckDB would take a path for a pattern.
func hasWildcard(path string) bool { return strings.ContainsAny(path, "*?[") }

func (j *job) importParquet(ctx context.Context) error {
	if j.table.folder == "" {
		err := j.createParquet(ctx, func() (string, error) {
			return "FROM read_parquet(" + sqltext.List(j.table.Files) + ", hive_partitioning = false)", nil
		})
		if err != nil {
			return err
		}
		return j.create(ctx, "SELECT count(*) FROM "+j.Name)
	}
	j.report.note("One table of %d Parquet files.", len(j.table.Files))
	return j.createParquet(ctx, func() (string, error) {
		keys := j.partitionKeys()
		all, err := j.surveyParts(ctx, keys)
		if err != nil {
			return "", err
		}
		return j.partitioned(ctx, all, keys)
	})
}

// createParquet makes the view, or the table, of a query on the table's files.
func (j *job) createParquet(ctx context.Context, query func() (string, error)) (err error) {
	kind := "VIEW"
	if !j.table.IsView() {
		kind = "TABLE"
		found, err := j.DB.Texts(ctx, "FROM glob("+sqltext.List(j.table.Files)+")")
		if err != nil || !slices.Equal(slices.Concat(found...), j.table.Files) {
			return errors.New("DuckDB takes the *, ? or [ in its path for a pattern; rename it")
		}
	}
	if j.report.View, err = query(); err != nil {
		return err
	}
	_, err = j.DB.Texts(ctx, fmt.Sprintf("CREATE %s %s AS %s", kind, j.Name, j.report.View))
	return err
}

// parquetParts says how to read a folder's files as one table, without a look at each of them.
type parquetParts struct {
	columns []parquetColumn
	footers []footer
	// differ says that the files do not all have the same columns.
	differ bool
}

type parquetColumn struct{ name, sqlType string }

// surveyParts counts the rows, and has DuckDB unite the columns of one file for each schema.
func (j *job) surveyParts(ctx context.Context, keys []partitionKey) (all parquetParts, err error) {
	var names, samples []string
	for _, key := range keys {
		names = append(names, sqltext.Fold(key.name))
	}
	if all.footers, err = j.footers(ctx, names); err != nil {
		return all, err
	}
	schemas := map[unique.Handle[string]]bool{}
	for i, found := range all.footers {
		j.report.Rows += found.rows
		if !schemas[found.schema] {
			schemas[found.schema], samples = true, append(samples, j.table.Files[i])
		}
	}
	all.differ = len(samples) > 1
	if all.columns, err = j.columnsOf(ctx, samples...); err != nil || !all.differ {
		return all, err
	}
	return all, j.reconcileTypes(ctx, all.columns, samples)
}

func (j *job) columnsOf(ctx context.Context, files ...string) (columns []parquetColumn, err error) {
	described, err := j.DB.Texts(ctx, "DESCRIBE FROM read_parquet("+sqltext.List(files)+", union_by_name = true, hive_partitioning = false)")
	for _, row := range described {
		columns = append(columns, parquetColumn{row[0], row[1]})
	}
	return columns, err
}

// reconcileTypes looks at the united types that can change a value of another type. DuckDB
// unites any number and a FLOAT as a FLOAT, which keeps only seven digits.
func (j *job) reconcileTypes(ctx context.Context, united []parquetColumn, samples []string) error {
	const zoned = "TIMESTAMP WITH TIME ZONE"
	named := map[string]*parquetColumn{}
	for i, c := range united {
		named[sqltext.Fold(c.name)] = &united[i]
	}
	j.report.Doubts = map[string]string{}
	j.report.Columns = j.report.Doubts
	for _, sample := range samples {
		columns, err := j.columnsOf(ctx, sample)
		if err != nil {
			return err
		}
		for _, own := range columns {
			c := named[sqltext.Fold(own.name)]
			switch {
			case c == nil || own.sqlType == c.sqlType || own.sqlType == `"NULL"`:
			case c.sqlType == textType || own.sqlType == "BOOLEAN":
				j.report.Doubts[c.name] = fmt.Sprintf("Some files have it as %s, and those values became %s.", own.sqlType, c.sqlType)
			case c.sqlType == zoned:
				j.report.Doubts[c.name] = fmt.Sprintf("Some files have it as %s, with no time zone; those values are read in the session's.", own.sqlType)
			case own.sqlType == "FLOAT" || (c.sqlType != "FLOAT" && c.sqlType != "DOUBLE"):
			case strings.HasSuffix(own.sqlType, "BIGINT") || strings.HasPrefix(own.sqlType, "DECIMAL"):
				j.report.Doubts[c.name] = fmt.Sprintf("Some files have it as %s and others as a floating-point number, so a value of more than 15 digits is rounded.", own.sqlType)
				c.sqlType = "DOUBLE"
			default:
				c.sqlType = "DOUBLE"
			}
		}
	}
	return nil
}

// readParts returns a query of some of the table's files, given more options of read_parquet.
func (j *job) readParts(all parquetParts, files []string, options string) string {
	list := sqltext.List(files)
	if j.table.IsView() {
		// Each query binds this anew. One string binds much faster than many, and
		// DuckDB does not look for a file that is given as a struct until it reads it.
		list = "system.main.list_transform(system.main.string_split(" + sqltext.String(strings.Join(files, "*")) + ", '*'), lambda path: {filename: path})"
	}
	if all.differ { // union_by_name would open every file for each query
		var entries []string
		for _, c := range all.columns {
			entries = append(entries, fmt.Sprintf("%[1]s: {name: %[1]s, type: %[2]s, default_value: NULL}", sqltext.String(c.name), sqltext.String(c.sqlType)))
		}
		options += ", schema = MAP {" + strings.Join(entries, ", ") + "}"
	}
	return "FROM read_parquet(" + list + ", " + options + ")"
}

// footers reads several at once, since most of the time goes in waiting for a file to open.
func (j *job) footers(ctx context.Context, wanted []string) ([]footer, error) {
	const readers = 4
	files := j.table.Files
	footers := make([]footer, len(files))
	group, ctx := errgroup.WithContext(ctx)
	for first := range readers {
		group.Go(func() (err error) {
			for i := first; i < len(files) && ctx.Err() == nil; i += readers {
				if footers[i], err = j.footerOf(files[i], wanted); err != nil {
					return fmt.Errorf("%s: %w", displayPath(j.table.folder, files[i]), err)
				}
			}
			return ctx.Err()
		})
	}
	return footers, group.Wait()
}

func (j *job) footerOf(path string, wanted []string) (footer, error) {
	file, err := j.open(path)
	if err != nil {
		return footer{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return readFooter(file, j.table.Versions[path].Size, wanted)
}
