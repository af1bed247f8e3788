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
		all, err := j.surveyParts(ctx)
		if err != nil {
			return "", err
		}
		return j.partitioned(ctx, all)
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
	// arguments are the first ones of read_parquet.
	arguments string
	columns   []parquetColumn
}

type parquetColumn struct{ name, sqlType string }

// surveyParts counts the rows, and has DuckDB unite the columns of one file for each schema.
func (j *job) surveyParts(ctx context.Context) (all parquetParts, err error) {
	footers, err := j.footers(ctx)
	if err != nil {
		return all, err
	}
	var samples []string
	schemas := map[unique.Handle[string]]bool{}
	for i, found := range footers {
		j.report.Rows += found.rows
		if !schemas[found.schema] {
			schemas[found.schema], samples = true, append(samples, j.table.Files[i])
		}
	}
	described, err := j.DB.Texts(ctx, "DESCRIBE FROM read_parquet("+sqltext.List(samples)+", union_by_name = true, hive_partitioning = false)")
	var entries []string
	for _, row := range described {
		all.columns = append(all.columns, parquetColumn{row[0], row[1]})
		entries = append(entries, fmt.Sprintf("%[1]s: {name: %[1]s, type: %[2]s, default_value: NULL}", sqltext.String(row[0]), sqltext.String(row[1])))
	}
	all.arguments = sqltext.List(j.table.Files)
	if j.table.IsView() {
		// Each query binds this anew. One string binds much faster than many, and
		// DuckDB does not look for a file that is given as a struct until it reads it.
		paths := sqltext.String(strings.Join(j.table.Files, "*"))
		all.arguments = "system.main.list_transform(system.main.string_split(" + paths + ", '*'), lambda path: {filename: path})"
	}
	if len(samples) > 1 { // union_by_name would open every file for each query
		all.arguments += ", schema = MAP {" + strings.Join(entries, ", ") + "}"
	}
	return all, err
}

// footers reads several at once, since most of the time goes in waiting for a file to open.
func (j *job) footers(ctx context.Context) ([]footer, error) {
	const readers = 4
	files := j.table.Files
	footers := make([]footer, len(files))
	group, ctx := errgroup.WithContext(ctx)
	for first := range readers {
		group.Go(func() (err error) {
			for i := first; i < len(files) && ctx.Err() == nil; i += readers {
				if footers[i], err = j.footerOf(files[i]); err != nil {
					return fmt.Errorf("%s: %w", displayPath(j.table.folder, files[i]), err)
				}
			}
			return ctx.Err()
		})
	}
	return footers, group.Wait()
}

func (j *job) footerOf(path string) (footer, error) {
	file, err := j.open(path)
	if err != nil {
		return footer{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return readFooter(file, j.table.Versions[path].Size)
}
