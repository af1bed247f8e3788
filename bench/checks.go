package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// check compares a reply with plain DuckDB's own copy of the data.
type check func(db *duckfile.DB, reply string) error

// verify runs the checks that a client has kept.
func (c *client) verify(db *duckfile.DB) error {
	for _, run := range c.pending {
		if err := run(db); err != nil {
			return err
		}
	}
	c.pending = nil
	return nil
}

func hasRows(sql string, asked int) check {
	return func(db *duckfile.DB, reply string) error {
		want, err := answerTo(db, sql)
		if err != nil {
			return err
		}
		return want.match(reply, asked)
	}
}

func hasMember(path, want string) check {
	return func(_ *duckfile.DB, reply string) error {
		return same(path, []string{gjson.Get(reply, path).String()}, []string{want})
	}
}

// hasColumns wants a table's names and types, in order.
func hasColumns(table string) check {
	return func(db *duckfile.DB, reply string) error {
		names, types, err := columnsOf(db, table)
		if err != nil {
			return err
		}
		return errors.Join(same("names", texts(reply, "columns.#.name"), names), same("types", texts(reply, "columns.#.type"), types))
	}
}

// hasProfile wants a table's columns, row count and ranges, and no value that its column lacks.
func hasProfile(table string) check {
	return func(db *duckfile.DB, reply string) error {
		profile := gjson.Get(reply, "tables.0")
		if err := hasColumns(table)(db, profile.Raw); err != nil {
			return err
		}
		claims := []string{"count(*) = " + sqltext.String(profile.Get("rows").String())}
		for _, column := range profile.Get("columns").Array() {
			name := column.Get("name").Str
			for _, edge := range []string{"min", "max"} {
				if value := column.Get(edge); value.Exists() {
					claims = append(claims, fmt.Sprintf("%s(%s) = %s", edge, name, sqltext.String(value.String())))
				}
			}
			for _, value := range texts(column.Raw, "[values,sampleValues,sampleMin,sampleMax,example].@flatten") {
				claims = append(claims, fmt.Sprintf("bool_or(%s = %s)", name, sqltext.String(value)))
			}
		}
		rows, err := db.Query("SELECT " + strings.Join(claims, ", ") + " FROM " + table)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(rows[0], func(holds string) bool { return holds != "true" }); i >= 0 {
			return fmt.Errorf("it is not true that %s", claims[i])
		}
		return nil
	}
}

// findsFirst wants a table as a search's best match, and each match's real columns.
func findsFirst(table string) check {
	return func(db *duckfile.DB, reply string) error {
		for _, match := range gjson.Get(reply, "matches").Array() {
			names, _, err := columnsOf(db, match.Get("table").Str)
			if err != nil {
				return err
			}
			if err := same("columns", strings.Split(match.Get("columns").Str, ", "), names); err != nil {
				return err
			}
		}
		return hasMember("matches.0.table", table)(db, reply)
	}
}

func texts(reply, path string) (all []string) {
	for _, value := range gjson.Get(reply, path).Array() {
		all = append(all, value.String())
	}
	return all
}

func same(what string, got, want []string) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s: got %q, want %q", what, got, want)
	}
	return nil
}

// fingerprint sums up a table, in any order of rows: its columns, its row count and a hash of every cell.
func fingerprint(db *duckfile.DB, table string) ([]string, error) {
	names, types, err := columnsOf(db, "FROM "+table)
	if err != nil {
		return nil, err
	}
	rows, err := db.Query("SELECT count(*), sum(hash(t)) FROM " + table + " AS t")
	if err != nil {
		return nil, err
	}
	return slices.Concat(names, types, rows[0]), nil
}

func sameTables(gotDB *duckfile.DB, got string, wantDB *duckfile.DB, want string) error {
	gotPrint, gotErr := fingerprint(gotDB, got)
	wantPrint, wantErr := fingerprint(wantDB, want)
	if err := errors.Join(gotErr, wantErr); err != nil {
		return err
	}
	return same("the columns, row count and hash of "+got, gotPrint, wantPrint)
}
