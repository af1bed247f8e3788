package e2e

import (
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestZstdFiles(t *testing.T) {
	t.Parallel()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	must(t, err)
	compressed := func(text string) string { return string(encoder.EncodeAll([]byte(text), nil)) }
	whole := compressed(parcelsCSV)
	// A frame that asks for a window of 256 MB, and holds one byte.
	const greedy = "\x28\xb5\x2f\xfd\x00\x90\x09\x00\x00n"
	s := start(t, "--max-temp-size", "1MB", folderOf(t, map[string]string{
		"one.csv.zst":     whole,
		"frames.CSV.ZST":  compressed(parcelsHeader) + compressed(parcelsBody),
		"lines.jsonl.zst": compressed(parcelsLines),
		"array.json.zst":  compressed("[" + strings.ReplaceAll(parcelsLines, "\n", ",") + "]"),
		"cut.csv.zst":     whole[:len(whole)-12],
		"plain.csv.zst":   parcelsCSV,
		"greedy.csv.zst":  greedy,
		"bomb.csv.zst":    compressed(strings.Repeat("1\n", 1_000_000)),
	}))
	for _, table := range []string{"one", "frames", "lines", `"array"`} {
		s.query(t, "FROM "+table).wantParcels().wantField("notice", "")
	}
	for table, cause := range map[string]string{"cut": "zstd file is cut short", "plain": "not a zstd file", "greedy": "128 MB", "bomb": "--max-temp-size"} {
		s.query(t, "FROM "+table).wantError("IOException", cause)
	}
}
