package e2e

import "testing"

func TestCursorsShareAMemoryCap(t *testing.T) {
	t.Parallel()
	s := start(t)
	// Ten results of 7 MB are more than the 64 MB that cursors may hold.
	var cursors []string
	for range 10 {
		cursors = append(cursors, s.query(t, "SELECT repeat('x', 7000) FROM range(1000)").wantCut().Cursor)
	}
	s.call(t, "fetch_more", object{"cursor": cursors[0]}).wantError("ValueError", "cursor")
	s.call(t, "fetch_more", object{"cursor": cursors[9]}).wantSuccess()
}
