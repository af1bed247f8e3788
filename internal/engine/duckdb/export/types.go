package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
)

// parquetTypes replaces the types that DuckDB would round: 128-bit integers,
// such as sums, to DOUBLE, and intervals to unsigned milliseconds.
var parquetTypes = map[string]string{"HUGEINT": "DECIMAL(38, 0)", "UHUGEINT": "DECIMAL(38, 0)", "INTERVAL": "VARCHAR"}

// recast casts a value so that some types, at any depth, become others.
func recast(c *conn.Conn, value, sqlType string, replacements map[string]string) (string, error) {
	tokens, err := c.Tokens(sqlType)
	parts := make([]string, len(tokens))
	changed := false
	for i, token := range tokens {
		parts[i] = token.Text
		// A field's name is followed by its type; a type is not.
		isType := i+1 == len(tokens) || slices.Contains([]string{",", ")", "["}, tokens[i+1].Text)
		if other := replacements[token.Text]; isType && other != "" {
			parts[i], changed = other, true
		}
	}
	if !changed {
		return value, err
	}
	return "CAST(" + value + " AS " + strings.Join(parts, " ") + ")", err
}

// jsonValue quotes NaN and the infinities, which DuckDB writes bare although
// JSON has no such words. chr(1) marks them, as it cannot occur in JSON text.
func jsonValue(c *conn.Conn, value, sqlType string) (_ string, err error) {
	// A FLOAT goes by way of its text, or 0.1 becomes 0.10000000149011612.
	for _, step := range []string{"VARCHAR", "DOUBLE"} {
		if value, err = recast(c, value, sqlType, map[string]string{"FLOAT": step}); err != nil {
			return "", err
		}
	}
	quoted := `replace(replace(regexp_replace(to_json(` + value + `)::VARCHAR, '("(?:[^"\\]|\\.)*")|(-?Infinity|NaN)',
		'\1' || chr(1) || '\2' || chr(1), 'g'), chr(1) || chr(1), ''), chr(1), '"')::JSON`
	switch {
	case sqlType == "DOUBLE" || sqlType == "FLOAT":
		return fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN to_json(%[1]s) ELSE %[2]s END", value, quoted), nil
	case strings.Contains(sqlType, "DOUBLE") || strings.Contains(sqlType, "FLOAT"):
		return quoted, nil
	default:
		return value, nil
	}
}
