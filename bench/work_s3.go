package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/testkit/bucket"
)

func s3Work() []work {
	// Only duckgate: others would download an extension to reach S3.
	return []work{
		{name: "Small group-by on S3, warm, over a local file's time", data: small, unit: "times", rounds: 5, needs: isDuckgate, measure: s3OverLocal(smallGroupBy, 201)},
		{name: "Five everyday queries on S3, warm, over a local file's time", data: tpch, unit: "times", rounds: 3, needs: isDuckgate, measure: s3OverLocal(everyday, 9)},
	}
}

// s3OverLocal serves a client's database from a bucket on loopback too, and divides the two median times.
func s3OverLocal(measure func(*client, int) (float64, error), pairs int) func(*client, int) (float64, error) {
	return func(local *client, _ int) (float64, error) {
		store := httptest.NewServer(bucket.Fake())
		defer store.Close()
		remote, err := startOnS3(local, store.URL)
		if err != nil {
			return 0, err
		}
		defer remote.close()
		clients := [2]*client{remote, local}
		var took [2][]float64
		for pair := range pairs + 1 {
			for turn := range clients {
				i := (turn + pair) % len(clients)
				sample, err := measure(clients[i], pair)
				if err != nil {
					return 0, err
				}
				if pair > 0 { // the first downloads
					took[i] = append(took[i], sample)
				}
			}
		}
		local.pending = append(local.pending, remote.pending...)
		slices.Sort(took[0])
		slices.Sort(took[1])
		return took[0][pairs/2] / took[1][pairs/2], nil
	}
}

func startOnS3(local *client, endpoint string) (*client, error) {
	content, err := os.ReadFile(local.db)
	if err != nil {
		return nil, err
	}
	b, err := bucket.New(endpoint)
	if err != nil {
		return nil, err
	}
	key, home := filepath.Base(local.db), filepath.Dir(local.db)
	if err := b.Put(key, content); err != nil {
		return nil, err
	}
	remote := &client{command: slices.Clone(local.command), tools: local.tools, env: append(bucket.Env(endpoint), "HOME="+home, "LocalAppData="+home)}
	for i, word := range remote.command {
		remote.command[i] = strings.ReplaceAll(word, local.db, b.URL(key))
	}
	return remote, remote.start()
}
