package initsql

// This file takes scripts that were written for the duckdb_mcp extension.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// publishFunction is how scripts written for the duckdb_mcp extension declare a tool.
const publishFunction = "mcp_publish_tool"

// replacements says what stands in for the extension's other functions and settings.
var replacements = []struct {
	names  []string
	advice string
}{
	{[]string{"mcp_server_start", "mcp_server_stop", "mcp_server_status", "mcp_server_health", "mcp_server_test", "mcp_server_send_request"},
		"remove the line, as duckgate is the server; its options become --transport, --host, --port, --auth-token, --builtin-tools, --export-dir and --read-write"},
	{[]string{"mcp_publish_table", "mcp_publish_query", "mcp_publish_resource"},
		"duckgate serves no resources; declare a named tool with mcp_publish_tool or under tools in --config"},
	{[]string{"mcp_publish_execution_tool"}, "declare the tool under tools in --config, with writes: true if it writes"},
	{[]string{"mcp_register_prompt_template", "mcp_list_prompt_templates", "mcp_render_prompt_template"},
		"duckgate serves no prompts; put the guidance under instructions in --config"},
	{[]string{"mcp_config_begin", "mcp_config_end", "mcp_disable_serving", "mcp_lock_servers", "mcp_server_file", "mcp_webmcp_sync"},
		"remove the line; settings go in flags or --config"},
	{[]string{"mcp_log_level", "mcp_log_file", "mcp_console_logging", "mcp_get_diagnostics"},
		"remove the line; duckgate logs to standard error, and records calls with --audit-log"},
	{[]string{"mcp_call_tool", "mcp_list_tools", "mcp_get_resource", "mcp_list_resources", "mcp_get_prompt", "mcp_list_prompts", "mcp_reconnect_server"}, notAClient},
	{[]string{"allowed_mcp_commands", "allowed_mcp_urls"}, notAClient},
}

const notAClient = "duckgate is not a client of other MCP servers; serve their data as files with --allow-dir"

// refuseExtensionCall explains the lines of such a script that have no meaning here.
func refuseExtensionCall(c *conn.Conn, statement check.Statement) error {
	tokens, err := c.Tokens(statement.Text)
	if err != nil {
		return err
	}
	verb := sqltext.Fold(tokens[0].Text)
	for i, token := range tokens {
		name := sqltext.Fold(sqltext.Unquote(token.Text))
		if (verb == "load" || verb == "install" || verb == "force") && strings.Contains(name, "duckdb_mcp") {
			return errors.New("duckgate replaces the duckdb_mcp extension: remove its INSTALL and LOAD lines (other extensions load with --extension)")
		}
		if verb == "attach" && name == "mcp" && sqltext.Fold(tokens[i-1].Text) == "type" {
			return errors.New("TYPE mcp belongs to the duckdb_mcp extension: " + notAClient)
		}
		isCall := token.Kind != capi.StringLiteral && ((i+1 < len(tokens) && tokens[i+1].Text == "(") || (i == 1 && (verb == "pragma" || verb == "set")))
		for _, r := range replacements {
			if isCall && slices.Contains(r.names, name) {
				return fmt.Errorf("%s belongs to the duckdb_mcp extension: %s", name, r.advice)
			}
		}
	}
	return nil
}

// publish records a statement that is a call to publishFunction. DuckDB works
// out the arguments, so they may be any constant expressions.
func (s *Setup) publish(ctx context.Context, c *conn.Conn, statement check.Statement) (published bool, err error) {
	tokens, err := c.Tokens(statement.Text)
	if err != nil || len(tokens) < 4 || sqltext.Fold(tokens[1].Text) != publishFunction || tokens[2].Text != "(" {
		return false, err
	}
	end := tokens[len(tokens)-1]
	if len(tokens) > 5 && sqltext.Fold(tokens[len(tokens)-2].Text) == "as" {
		end = tokens[len(tokens)-3]
	}
	rows, err := c.Texts(ctx, "SELECT "+statement.Text[tokens[3].Start:end.Start])
	if err != nil {
		return true, err
	}
	if len(rows) != 1 || len(rows[0]) < 5 || len(rows[0]) > 6 {
		return true, fmt.Errorf("%s takes name, description, sql, properties_json, required_json and optionally format", publishFunction)
	}
	a := slices.Concat(rows[0], []string{""})
	s.Published = append(s.Published, engine.Published{Name: a[0], Description: a[1], SQL: a[2], Properties: a[3], Required: a[4], Format: a[5]})
	return true, nil
}
