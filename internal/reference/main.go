// Command reference writes the pages under docs that are made from the
// declarations of the settings and the tools.
package main

//go:generate go run .

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply/exportdir"
	"github.com/duckgate/duckgate/internal/tools"
)

const (
	docs    = "../../docs"
	command = "go generate ./internal/reference"
	banner  = "<!-- Generated from the declarations by `" + command + "`. Do not edit. -->\n"
)

func main() {
	generated, err := pages()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range generated {
		if err := os.WriteFile(filepath.Join(docs, name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// pages returns the text of each file by name.
func pages() (map[string]string, error) {
	schema, err := config.JSONSchema()
	return map[string]string{"settings.md": settingsPage(), "tools.md": toolsPage(), "config.schema.json": string(schema) + "\n"}, err
}

const settingsIntro = `# Settings

Each setting is a flag (` + "`--max-rows`" + `), an environment variable (` + "`DUCKGATE_MAX_ROWS`" + `) and a key of the
[config file](config.md) (` + "`max_rows`" + `). A flag beats a variable, and a variable beats the file. An empty variable counts as unset.
An unknown flag or key, or a bad value, stops the start with a message that names it.

Where a setting has several variables, the first that is set counts. A variable gives several values to a setting that
may repeat as a JSON array, such as ` + "`[\"a.duckdb\",\"b.duckdb\"]`" + `.

| Flag | Variables | Default | Meaning |
|---|---|---|---|
`

func settingsPage() string {
	var page strings.Builder
	page.WriteString(banner + settingsIntro)
	for _, s := range config.Settings {
		flags := []string{strings.TrimSpace("--" + s.Name + " " + s.Placeholder)}
		for _, alias := range s.Aliases {
			flags = append(flags, "--"+alias)
		}
		fallback, help := cmp.Or(s.DefaultText, s.Default), s.Help
		switch s.Kind {
		case config.Switch:
			fallback = cmp.Or(fallback, "off")
		case config.List:
			help += " May repeat."
		}
		page.WriteString(row(code(flags...), code(s.Variables()...), fallback, help))
	}
	return page.String()
}

const toolsIntro = `# Tools

[Replies](replies.md) describes what the tools return. A tool served "by name" is one listed in ` + "`--builtin-tools`" + `, which replaces
the default set. Your own tools go in the [config file](config.md).

The descriptions below are those of a server started with ` + "`--read-write` and `--export-dir`" + `. Without those flags no tool changes
a file, and ` + "`execute_query` has no `dry_run`" + `.

| Tool | Served | Can write |
|---|---|---|
`

func toolsPage() string {
	var index, sections strings.Builder
	for _, b := range tools.Builtins(tools.Options{Dialect: dialect.DuckDB, ReadWrite: true, Export: &exportdir.Folder{}}) {
		index.WriteString(row(fmt.Sprintf("[`%s`](#%[1]s)", b.Name), b.Served, yesIf(b.Writes)))
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n", b.Name, b.Description)
		if len(b.Params) > 0 {
			sections.WriteString("\n| Argument | Type | Required | Meaning |\n|---|---|---|---|\n")
		}
		for _, p := range b.Params {
			sections.WriteString(row(code(p.Name), typeOf(p), yesIf(p.Required), p.Description))
		}
	}
	return banner + toolsIntro + index.String() + sections.String()
}

func typeOf(p param.Param) string {
	text := string(p.Type)
	if len(p.Enum) > 0 {
		choices := make([]string, len(p.Enum))
		for i, choice := range p.Enum {
			choices[i] = strings.Trim(string(choice), `"`)
		}
		text = code(choices...)
	}
	if p.Type == param.Array {
		text += " of " + string(p.Items)
	}
	if p.Minimum != nil {
		text += ", at least " + string(p.Minimum)
	}
	if p.Maximum != nil {
		text += ", at most " + string(p.Maximum)
	}
	return text
}

func yesIf(condition bool) string {
	if condition {
		return "yes"
	}
	return ""
}

func code(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
