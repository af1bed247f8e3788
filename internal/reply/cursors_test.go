package reply_test

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

const owner, stranger reply.Owner = 1, 2

var oneRow = budget(1, 1000)

func openCursor(t *testing.T, cursors *reply.Cursors, table *engine.Table) string {
	t.Helper()
	rendered, err := cursors.First(owner, page(table, oneRow))
	return decode(t, rendered, err).Cursor
}

func isLive(cursors *reply.Cursors, cursor string) bool {
	_, err := cursors.Next(owner, cursor, oneRow, "")
	return err == nil
}

func TestACursorServesOnlyItsOwnerAndItsRows(t *testing.T) {
	var cursors reply.Cursors
	cursor := openCursor(t, &cursors, numbers(3))
	_, unknown := cursors.Next(owner, "nonsense", oneRow, "")
	if unknown == nil || engine.AsError(unknown).Type != engine.ValueError {
		t.Fatalf("an unknown cursor gave %v", unknown)
	}
	// The same words, so that a stranger cannot tell which cursors exist.
	if _, err := cursors.Next(stranger, cursor, oneRow, ""); err == nil || err.Error() != unknown.Error() {
		t.Errorf("a stranger got %v", err)
	}
	id, _, _ := strings.Cut(cursor, ".")
	for _, bad := range []string{"", ".", id, id + ".", id + ".-1", id + ".3", id + ".x", id + ".99999999999999999999"} {
		if isLive(&cursors, bad) {
			t.Errorf("the cursor %q was accepted", bad)
		}
	}
	first, err := cursors.Next(owner, cursor, oneRow, "")
	if again, _ := cursors.Next(owner, cursor, oneRow, ""); again.Text != first.Text || string(decode(t, first, err).Rows[0][0]) != "1" {
		t.Errorf("asking twice gave %s and then %s", first.Text, again.Text)
	}
}

func TestTheLeastRecentlyUsedCursorMakesRoom(t *testing.T) {
	var cursors reply.Cursors
	// Three of these fit, and four do not. Spare capacity is memory held too.
	large := numbers(3)
	large.Data = append(make([]byte, 0, reply.CursorBytes/4), large.Data...)
	oldest, unused, third := openCursor(t, &cursors, large), openCursor(t, &cursors, large), openCursor(t, &cursors, large)
	if !isLive(&cursors, oldest) {
		t.Fatal("a cursor was dropped while there was room")
	}
	newest := openCursor(t, &cursors, large)
	for cursor, want := range map[string]bool{oldest: true, unused: false, third: true, newest: true} {
		if isLive(&cursors, cursor) != want {
			t.Errorf("of %v, %s is live: %v", []string{oldest, unused, third, newest}, cursor, !want)
		}
	}
}

func TestACursorExpiresOnlyWhenUnused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cursors reply.Cursors
		used, idle := openCursor(t, &cursors, numbers(3)), openCursor(t, &cursors, numbers(3))
		for range 3 {
			time.Sleep(reply.CursorLifetime - time.Second)
			_, _ = cursors.Next(stranger, idle, oneRow, "") // not a use
			if !isLive(&cursors, used) {
				t.Fatal("a cursor in use expired")
			}
		}
		if isLive(&cursors, idle) {
			t.Error("an idle cursor outlasted its lifetime")
		}
		time.Sleep(reply.CursorLifetime + time.Second)
		if isLive(&cursors, used) {
			t.Error("a cursor that was once used never expired")
		}
	})
}

func TestCursorsAreSafeForConcurrentUse(t *testing.T) {
	var cursors reply.Cursors
	shared := openCursor(t, &cursors, numbers(3))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 20 {
				if _, err := cursors.First(owner, page(numbers(3), oneRow)); err != nil || !isLive(&cursors, shared) {
					t.Errorf("the shared cursor was lost, or a new one failed: %v", err)
				}
			}
		})
	}
	callers.Wait()
}

func TestAFloodOfCursorsCostsOnlyItsOwner(t *testing.T) {
	var cursors reply.Cursors
	modest := openCursor(t, &cursors, numbers(3))
	large := numbers(3)
	large.Data = append(make([]byte, 0, reply.CursorBytes/4), large.Data...)
	for range 10 {
		if _, err := cursors.First(stranger, page(large, oneRow)); err != nil {
			t.Fatal(err)
		}
	}
	if !isLive(&cursors, modest) {
		t.Error("a stranger's cursors pushed it out")
	}
}
