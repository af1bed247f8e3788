// Command duckgate is an MCP server for DuckDB.
package main

import (
	"os"

	"github.com/duckgate/duckgate/internal/cli"
)

func main() { os.Exit(cli.Main()) }
