package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

// batchSQL writes one batch in three statements. A whole one has as many rows as it declares, all marked.
func batchSQL(batch, rows int) string {
	return fmt.Sprintf(`INSERT INTO items SELECT %[1]d, false FROM range(%[2]d);
		INSERT INTO batches VALUES (%[1]d, %[2]d);
		UPDATE items SET marked = true WHERE batch = %[1]d`, batch, rows)
}

// brokenBatchesSQL counts the batches that are half applied, or applied twice.
const brokenBatchesSQL = `SELECT count(*)
	FROM (SELECT batch, count(*) AS entries, max(size) AS size FROM batches GROUP BY batch)
	FULL JOIN (SELECT batch, count(*) AS found, bool_and(marked) AS marked FROM items GROUP BY batch) USING (batch)
	WHERE (entries = 1 AND found = size AND marked) IS NOT TRUE`

// crashes is a database whose writers are killed, and what they were told.
type crashes struct {
	random *rand.Rand
	sent   int
	// acknowledged lists the batches whose calls succeeded.
	acknowledged []string
}

func TestKillsDuringWritesLoseNothing(t *testing.T) {
	t.Parallel()
	const files, killsPerFile = 4, 25
	for seed := range uint64(files) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(tempDir(t), "ledger.duckdb")
			s := start(t, "--read-write", path)
			s.query(t, "CREATE TABLE batches (batch INTEGER, size INTEGER); CREATE TABLE items (batch INTEGER, marked BOOLEAN)").wantSuccess()
			c := crashes{random: rand.New(rand.NewPCG(seed, 1))}
			for kill := range killsPerFile {
				if s.hasExited() {
					s = start(t, "--read-write", path)
				}
				c.check(t, s)
				// The last kill leaves the file, and any log, for DuckDB 1.x to recover.
				c.killDuringWrites(t, s, kill == killsPerFile-1 || c.random.IntN(2) == 0)
			}
			t.Logf("%d of %d batches were acknowledged", len(c.acknowledged), c.sent)
			wantInDuckDB1(t, path, c.faultsSQL(), "0|0")
			c.check(t, start(t, path))
		})
	}
}

// faultsSQL counts the acknowledged batches that are missing, and the broken ones.
func (c *crashes) faultsSQL() string {
	listed := "-1"
	for _, batch := range c.acknowledged {
		listed += "," + batch
	}
	return fmt.Sprintf("SELECT %d - (SELECT count(DISTINCT batch) FROM batches WHERE batch IN (%s)), (%s)", len(c.acknowledged), listed, brokenBatchesSQL)
}

func (c *crashes) check(t *testing.T, s *server) {
	t.Helper()
	s.query(t, c.faultsSQL()).wantRows(`[[0,0]]`)
}

func (c *crashes) send(t *testing.T, s *server) (id int64, batch string) {
	t.Helper()
	c.sent++
	rows := 1 + c.random.IntN(2000)
	if c.random.IntN(30) == 0 {
		rows = 130_000 // over a row group, which DuckDB writes to the file and not to the log
	}
	return s.sendQuery(t, batchSQL(c.sent, rows)), strconv.Itoa(c.sent)
}

// killDuringWrites kills at a random moment of a write, or of the checkpoint that follows the last one.
func (c *crashes) killDuringWrites(t *testing.T, s *server, wholeServer bool) {
	t.Helper()
	worker := s.worker(t)
	started := time.Now()
	id, batch := c.send(t, s)
	s.awaitReply(t, id).wantSuccess()
	c.acknowledged = append(c.acknowledged, batch)
	// The window follows the machine's speed, so that kills fall before, in and after the commit.
	pause := time.Duration(c.random.Float64() * float64(min(time.Since(started), 100*time.Millisecond)) / 2)
	if c.random.IntN(5) == 0 {
		pause += 100 * time.Millisecond
	}
	id, batch = c.send(t, s)
	time.Sleep(pause)
	if wholeServer {
		s.process().kill(t)
		worker.awaitGone(t)
		s.awaitExit(t)
	} else {
		worker.kill(t)
		if r := s.awaitReply(t, id); !r.Success {
			r.wantError("FatalException", "stopped unexpectedly")
		}
	}
	if slices.ContainsFunc(s.messages(), func(m message) bool { return string(m.ID) == strconv.FormatInt(id, 10) && m.reply(t).Success }) {
		c.acknowledged = append(c.acknowledged, batch)
	}
}

func TestInterruptedWriteIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", newShop(t))
	worker := s.worker(t)
	id := s.occupy(t, worker, "DELETE FROM orders; "+endlessSQL)
	worker.kill(t)
	wantContains(t, s.awaitReply(t, id).wantError("FatalException", "stopped unexpectedly").Notice, "not repeated")
	s.query(t, countOrders).wantRows(`[[3]]`)
}
