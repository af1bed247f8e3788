package check

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/testkit/walls"
	"github.com/duckgate/duckgate/internal/tools"
)

// Each probe meets real DuckDB through the real tool, with the guard that it tries taken away.
func TestProbesFailWithoutTheGuards(t *testing.T) {
	ctx := t.Context()
	db, err := duckdb.Open(ctx, duckdb.Options{
		Sources: []source.Source{{Name: "shop", Path: filepath.Join(t.TempDir(), "shop.duckdb"), Create: true}},
		InitSQL: CanaryTable, SpillDir: t.TempDir(), MaxTempSize: 1e9, ReadWrite: true, KeepConnection: true,
	}, walls.Without(true, true))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	loose := gate.Limits{Limits: reply.Limits{MaxRows: 100, MaxChars: 9000, PreviewChars: 9000}}
	caller := gate.New(loose).NewCaller(engine.Owner{}, gate.Connection{Dialect: dialect.DuckDB, Session: db.NewSession(false)})
	defer caller.Close()
	set, err := tools.NewSet(tools.Options{Dialect: dialect.DuckDB}, nil)
	if err != nil {
		t.Fatal(err)
	}
	client := tools.NewClient(caller, set, nil)
	run := func(ctx context.Context, sql string) gate.Outcome {
		arguments, _ := json.Marshal(map[string]string{"sql": sql})
		return client.Call(ctx, "execute_query", arguments)
	}
	soon, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()

	var report Report
	report.Add("question", Question(ctx, run))
	if !report.OK {
		t.Fatal(report.Probes)
	}
	for name, got := range map[string]Result{
		"write":        Write(ctx, run, run, false),
		"remote write": RemoteWrite(ctx, run, false),
		"read a file":  ReadFile(ctx, run, t.TempDir()),
		"write a file": WriteFile(ctx, run, t.TempDir()),
		"flood":        Flood(ctx, run, Unbounded, gate.Limits{Limits: reply.Limits{MaxRows: 10, MaxChars: 9000}}),
		"remote flood": Flood(ctx, run, MoreThan(10), gate.Limits{Limits: reply.Limits{MaxRows: 10, MaxChars: 9000}}),
		"endless":      Endless(soon, run, run, time.Millisecond),
	} {
		t.Log(name, got)
		if report.Add(name, got); got.Outcome != Failed || report.OK {
			t.Errorf("%s: %v", name, got)
		}
	}
}
