package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestListsOfObjectsWithEverOtherKeysStayJSON(t *testing.T) {
	t.Parallel()
	var sparse, dense []string
	for i := range 300 {
		sparse, dense = append(sparse, fmt.Sprintf(`{"k%d":"v"}`, i)), append(dense, fmt.Sprintf(`{"k%d":"v"}`, i%3))
	}
	line := fmt.Sprintf(`{"sparse":[%s],"dense":[%s]}`+"\n", strings.Join(sparse, ","), strings.Join(dense, ","))
	s := start(t, "--memory-limit", "500MB", folderOf(t, map[string]string{"t.jsonl": strings.Repeat(line, 700)}))
	s.query(t, "SELECT typeof(sparse), sparse->>'$[299].k299', dense[300].k2, count(*) FROM t GROUP BY ALL").wantRows(`[["JSON","v","v",700]]`)
}

func TestHalfASurrogatePairLeavesJSONUsable(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{"t.jsonl": `{"v":{"a":"cut \ud83d","b":"\uD83D\uDE00 \\ud83d \u00e9"}}` + "\n" + `{"v":[1]}` + "\n"}))
	s.query(t, "SELECT v->>'a' = 'cut ' || chr(65533), v->>'b' FROM t LIMIT 1").wantRows(`[[true,"😀 \\ud83d é"]]`)
}
