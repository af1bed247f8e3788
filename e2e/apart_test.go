package e2e

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestARandomSeedStaysWithItsCaller(t *testing.T) {
	t.Parallel()
	s := startTeam(t, "--read-write", "--threads", "1")
	seeder := s.connectAs(t, "reader")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	seeder.occupy(ctx, t, seeder.onlyWorker(t), endlessSQL) // so that its next calls take spare connections
	var ids []any
	for range 2 {
		seeder.query(t, "SELECT setseed(0.5)").wantSuccess()
		ids = append(ids, s.connectAs(t, "writer").query(t, "SELECT uuid()").scalar())
	}
	if ids[0] == ids[1] {
		t.Errorf("another token got %v twice", ids[0])
	}
}

func TestStateLostToACancelledCallIsToldInTheNext(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	s.query(t, "SET TimeZone = 'Asia/Tokyo'").wantSuccess()
	worker := s.worker(t)
	s.cancel(t, s.occupy(t, worker, deafSQL))
	worker.awaitGone(t)
	eventually(t, "the loss is told", func() bool { return strings.Contains(s.query(t, countOrders).Notice, "Scratch state was lost") })
	s.query(t, countOrders).wantRows(`[[3]]`).wantField("notice", "")
}

func TestALockedFileCostsASessionlessCallerNoTempTable(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	c := startHTTP(t, path).connect(t, ownerToken, statelessProtocol)
	c.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	other := startWriter(t, path, addOrder)
	c.query(t, "SET TimeZone = 'Asia/Tokyo'; FROM orders").wantError("IOException", "locked")
	other.close(t)
	c.query(t, "SELECT *, current_setting('TimeZone') FROM kept").wantRows(`[[1,"UTC"]]`)
}

func TestAWriteIsNotRepeatedBesideAMemorySource(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", "--keep-connection", "--query-timeout", "5", newShop(t), ":memory:")
	worker := s.worker(t)
	id := s.occupy(t, worker, "DELETE FROM orders; "+endlessSQL)
	worker.kill(t)
	s.awaitReply(t, id).wantError("FatalException")
}

func TestASharedServerWhoseSpillCouldBeReadDoesNotStart(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	temp := filepath.Dir(writeFile(t, filepath.Join(dir, "tmp", "keep"), ""))
	got := setup{
		args: []string{"--transport", "http", "--port", "0", "--oauth-issuer", "http://127.0.0.1:1", "--allow-dir", dir}, env: []string{"TMPDIR=" + temp},
	}.run(t)
	got.wantCode(t, 2)
	wantContains(t, got.stderr, "spill", "TMPDIR")
}

func TestACallPastTheLimitOfCallersIsOnRecord(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	s := startTeam(t, "--max-callers", "1", "--audit-log", log)
	s.connectAs(t, "reader")
	s.connect(t, tokenOf("fifth"), statelessProtocol).exchange(t, "tools/call", queryParams("SELECT 1")).wantProtocolError(t, jsonrpc.CodeInternalError, "--max-callers")
	wantAudit(t, log, "fifth execute_query refused 0 TimeoutError")
}
