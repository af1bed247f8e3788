// Command duckgate is an MCP server for DuckDB.
package main

import (
	"os"
	_ "time/tzdata" // Trino names time zones, and Windows and small containers have no table of them

	"github.com/duckgate/duckgate/internal/cli"
)

func main() { os.Exit(cli.Main()) }
