package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/bucket"
)

// twoRanges returns a Parquet file of 9.6 MB. Files of different steps are of one size.
func twoRanges(t *testing.T, step int) (content, sum string) {
	t.Helper()
	const rows = 1_200_000
	return parquetOf(t, fmt.Sprintf("SELECT range * %d AS n FROM range(%d)", step, rows)), fmt.Sprintf("[[%d]]", step*rows*(rows-1)/2)
}

const sumOfBig = "SELECT sum(n) FROM big"

func isFirstRange(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("Range"), "bytes=0-") }

// answerEdited passes on the store's answer with another body. A shorter one is a cut connection.
func answerEdited(w http.ResponseWriter, r *http.Request, store http.Handler, edit func(string) string) {
	answer := httptest.NewRecorder()
	store.ServeHTTP(answer, r)
	body := edit(answer.Body.String())
	maps.Copy(w.Header(), answer.Header())
	w.Header().Set("Content-Length", fmt.Sprint(max(len(body), answer.Body.Len())))
	w.WriteHeader(answer.Code)
	_, _ = io.WriteString(w, body)
}

// refuseWith repeats the request's credentials in its answer, as S3 can.
func refuseWith(status int, code string) interferer {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s %s</Message></Error>", code, r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"))
	}
}

// hold keeps the requests that match waiting until release is called.
func (r *remote) hold(t *testing.T, matches func(*http.Request) bool) (release func()) {
	t.Helper()
	released := make(chan struct{})
	r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if matches(request) {
			<-released
		}
		store.ServeHTTP(w, request)
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func (r *remote) holdDownloads(t *testing.T) (release func()) {
	t.Helper()
	return r.hold(t, isDownload)
}

func TestS3ConnectionCutInMidDownload(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		content, sum := twoRanges(t, 1)
		r.put(t, "big.parquet", content)
		r.put(t, "again/big.parquet", content)
		var cuts atomic.Int64
		r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
			answerEdited(w, request, store, func(body string) string {
				if isDownload(request) && cuts.Add(-1) >= 0 {
					return body[:len(body)/2]
				}
				return body
			})
		})
		cuts.Store(1000)
		s := r.start(t, r.URL("big.parquet"))
		s.query(t, sumOfBig).wantError("IOException", r.URL("big.parquet"), "the connection was cut")
		if kept := r.cached(t, "content"); len(kept) > 0 {
			t.Errorf("kept %v", kept)
		}
		cuts.Store(0)
		s.query(t, sumOfBig).wantRows(sum)

		cuts.Store(2) // few enough to go on from
		r.start(t, r.URL("again/")).query(t, sumOfBig).wantRows(sum)
	})
}

func TestS3ObjectReplacedInMidDownload(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		before, _ := twoRanges(t, 1)
		after, sum := twoRanges(t, 3)
		r.put(t, "big.parquet", before)
		firstServed := make(chan struct{})
		served := sync.OnceFunc(func() { close(firstServed) })
		replace := sync.OnceFunc(func() {
			<-firstServed
			if err := r.Put("big.parquet", []byte(after)); err != nil {
				t.Error(err)
			}
		})
		r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
			switch {
			case isDownload(request) && isFirstRange(request):
				defer served()
			case isDownload(request):
				replace()
			}
			store.ServeHTTP(w, request)
		})
		r.start(t, r.URL("big.parquet")).query(t, sumOfBig).wantRows(sum)
	})
}

func TestS3ObjectThatKeepsChanging(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"t.csv", "t.duckdb"} {
		r := fakeRemote(t)
		r.put(t, key, "n\n0\n")
		var version atomic.Int64
		r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
			if isDownload(request) {
				_ = r.Put(key, fmt.Appendf(nil, "n\n%d\n", version.Add(1))) // the reply shows a failure
			}
			store.ServeHTTP(w, request)
		})
		r.start(t, r.URL(key)).query(t, "FROM t").wantError("IOException", r.URL(key), "replaced")
	}
}

func TestS3DownloadOutlastsItsCall(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	content, sum := twoRanges(t, 1)
	r.put(t, "big.parquet", content)
	release := r.hold(t, func(request *http.Request) bool { return isDownload(request) && !isFirstRange(request) })
	s := r.start(t, r.URL("big.parquet"), "--query-timeout", "3")
	params := queryParams(sumOfBig)
	params["_meta"] = object{"progressToken": 1}
	id := s.send(t, "tools/call", params)
	progress := "Downloading " + r.URL("big.parquet") + ": 8.4 MB of 9.6 MB (87%)"
	s.awaitReply(t, id).wantError("TimeoutError", progress, "the download goes on")
	s.await(t, "progress", func(m message) bool {
		return m.Method == "notifications/progress" && strings.Contains(string(m.Params), progress)
	})
	s.wantAlive(t)
	r.wantDownloads(t, "big.parquet")
	release()
	eventually(t, "the object is cached", func() bool { return len(r.cached(t, "objects")) == 1 })
	s.query(t, sumOfBig).wantRows(sum)
	r.wantDownloads(t)
}

func TestS3DownSlowOrRefusing(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "shop.duckdb", readFile(t, newShop(t)))
	const token = "the-session-token"
	audit := filepath.Join(tempDir(t), "audit.jsonl")
	command := r.setup(r.URL("shop.duckdb"), everyCall, "--query-timeout", "3", "--audit-log", audit)
	command.env = append(command.env, "AWS_SESSION_TOKEN="+token)

	release := r.hold(t, func(*http.Request) bool { return true })
	s := command.start(t)
	wantContains(t, s.toolNames(t), "execute_query") // the start has not waited
	started := time.Now()
	s.query(t, countOrders).wantError("TimeoutError", "S3 did not answer about "+r.URL("shop.duckdb"))
	wantWithin(t, started, 3*time.Second)
	release()
	s.query(t, countOrders).wantRows(`[[3]]`)

	var said string
	for _, test := range []struct {
		interferer       interferer
		errorType, words string
	}{
		{refuseWith(http.StatusForbidden, "ExpiredToken"), "PermissionError", "403 ExpiredToken"},
		{refuseWith(http.StatusInternalServerError, "InternalError"), "IOException", "500 InternalError"},
		{func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }, "IOException", "Cannot read"},
		{func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			refuseWith(http.StatusMovedPermanently, "PermanentRedirect")(w, r, nil)
		}, "IOException", "AWS_REGION=eu-north-1"},
	} {
		r.interfere(test.interferer)
		said += s.query(t, countOrders).wantError(test.errorType, test.words, r.URL("shop.duckdb")).text
		r.interfere(nil)
		s.query(t, countOrders).wantRows(`[[3]]`)
	}
	r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if strings.Contains(request.URL.Path, ".wal") { // as S3 answers one who may not list the bucket
			refuseWith(http.StatusForbidden, "AccessDenied")(w, request, nil)
		} else {
			store.ServeHTTP(w, request)
		}
	})
	wantContains(t, s.query(t, countOrders).wantRows(`[[3]]`).Notice, "shop.duckdb.wal", "left out")
	s.stop(t)
	for _, secret := range []string{bucket.AccessKey, bucket.SecretKey, token} {
		wantAbsent(t, said+s.log(t)+readFile(t, audit), secret)
	}
}

func TestS3Credentials(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		if !r.checksSignatures { // so the fake gets the least of a check
			r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
				if strings.Contains(request.Header.Get("Authorization"), bucket.AccessKey) {
					store.ServeHTTP(w, request)
				} else {
					refuseWith(http.StatusForbidden, "AccessDenied")(w, request, nil)
				}
			})
		}
		r.put(t, "t.csv", "n\n1\n")
		r.start(t, r.URL("t.csv")).query(t, "FROM t").wantRows(`[[1]]`) // being cached must not help below
		with := func(env ...string) *server {
			command := r.setup(r.URL("t.csv"))
			command.env = append(command.env, env...)
			return command.start(t)
		}
		wrong := []string{"AWS_ACCESS_KEY_ID"}
		if r.checksSignatures {
			wrong = append(wrong, "AWS_SECRET_ACCESS_KEY")
		}
		for _, variable := range wrong {
			s := with(variable + "=mistyped-value")
			refused := s.query(t, "FROM t").wantError("PermissionError", "403", r.URL("t.csv"), "credentials")
			wantAbsent(t, refused.text+s.log(t), "mistyped-value")
		}

		s := with("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
		s.query(t, "FROM t").wantError("PermissionError", "no AWS credentials")
		writeFile(t, filepath.Join(r.cacheHome, ".aws", "credentials"),
			"[default]\naws_access_key_id = "+bucket.AccessKey+"\naws_secret_access_key = "+bucket.SecretKey+"\n")
		s.query(t, "FROM t").wantRows(`[[1]]`)
	})
}
