//go:build motherduck

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/duckgate/duckgate/internal/source"
)

// TestMotherDuckLive only reads, from the sample database that accounts come with.
func TestMotherDuckLive(t *testing.T) {
	t.Parallel()
	token := required(t, "DUCKGATE_TEST_MOTHERDUCK_TOKEN")
	host := cmp.Or(os.Getenv("DUCKGATE_TEST_MOTHERDUCK_HOST"), source.MotherDuckHost)
	named := writeFile(t, filepath.Join(t.TempDir(), "tools.yaml"), "tools: [{name: next, description: Next., sql: SELECT $n + 1, parameters: {n: {type: integer}}}]")
	s := setup{args: []string{"md:", "--motherduck-host", host, "--config", named}, env: []string{"motherduck_token=" + token}}.start(t)
	s.query(t, "SET TIME ZONE 'UTC'; SELECT "+contractValues+duckNested).wantRows(contractRow)
	s.call(t, "next", object{"n": 1}).wantRows(`[[2]]`)
	s.query(t, "FROM sample_data.hn.hacker_news").wantCut()
	columns := s.query(t, "DESCRIBE sample_data.hn.hacker_news").wantSuccess().RowCount
	s.call(t, "list_columns", object{"table": "sample_data.hn.hacker_news"}).wantField("columnCount", fmt.Sprint(columns))
}
