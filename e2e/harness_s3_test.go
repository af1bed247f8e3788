package e2e

import (
	"encoding/pem"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/duckgate/duckgate/internal/testkit/bucket"
)

// remote is a bucket behind a proxy that notes, and can spoil, what duckgate asks of it.
type remote struct {
	*bucket.Bucket
	endpoint, cacheHome string
	checksSignatures    bool

	mu         sync.Mutex
	downloads  []string
	interferer interferer
}

// interferer answers a request in the store's place.
type interferer func(w http.ResponseWriter, r *http.Request, store http.Handler)

// everyStore is joined by SeaweedFS with the build tag servers.
var everyStore = map[string]func(*testing.T) *remote{"fake": fakeRemote}

func onEachStore(t *testing.T, test func(*testing.T, *remote)) {
	t.Helper()
	t.Parallel()
	for name, open := range everyStore {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func fakeRemote(t *testing.T) *remote {
	t.Helper()
	fake := httptest.NewServer(bucket.Fake())
	t.Cleanup(fake.Close)
	return newRemote(t, fake.URL)
}

func newRemote(t *testing.T, address string) *remote {
	t.Helper()
	made, err := bucket.New(address)
	must(t, err)
	target, err := url.Parse(address)
	must(t, err)
	store := httputil.NewSingleHostReverseProxy(target)
	store.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	r := &remote{Bucket: made, cacheHome: tempDir(t)}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		interfere := r.interferer
		if isDownload(request) {
			r.downloads = append(r.downloads, strings.TrimPrefix(request.URL.Path, "/"+r.Name+"/"))
		}
		r.mu.Unlock()
		if interfere == nil {
			store.ServeHTTP(w, request)
		} else {
			interfere(w, request, store)
		}
	}))
	t.Cleanup(proxy.Close)
	r.endpoint = proxy.URL
	return r
}

func isDownload(r *http.Request) bool { return r.Header.Get("If-Match") != "" }

func (r *remote) interfere(with interferer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interferer = with
}

// wantDownloads checks which objects have been downloaded since it last did.
func (r *remote) wantDownloads(t *testing.T, keys ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Compact(slices.Sorted(slices.Values(r.downloads))); !slices.Equal(got, keys) {
		t.Errorf("downloaded %q, want %q", got, keys)
	}
	r.downloads = nil
}

func (r *remote) put(t *testing.T, key, content string) {
	t.Helper()
	must(t, r.Put(key, []byte(content)))
}

// setup shares one cache among a test's servers.
func (r *remote) setup(args ...string) setup {
	return setup{args: args, env: append(bucket.Env(r.endpoint), "HOME="+r.cacheHome, "LocalAppData="+r.cacheHome)}
}

func (r *remote) start(t *testing.T, args ...string) *server {
	t.Helper()
	return r.setup(args...).start(t)
}

// cached returns the sizes of the files under the cache whose paths hold a text.
func (r *remote) cached(t *testing.T, text string) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	must(t, filepath.WalkDir(r.cacheHome, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !entry.IsDir() && strings.Contains(strings.TrimPrefix(path, r.cacheHome), text) {
			sizes[path] = info.Size()
		}
		return nil
	}))
	return sizes
}

// parquetOf returns a query's rows as an uncompressed Parquet file.
func parquetOf(t *testing.T, query string) string {
	t.Helper()
	path := filepath.Join(tempDir(t), "rows.parquet")
	runDirectly(t, ":memory:", "COPY ("+query+") TO "+literal(path)+" (COMPRESSION uncompressed)")
	return readFile(t, path)
}

// uploadInScript is the command "upload FILE". It puts the file in $BUCKET at the host $STORE, whose
// certificate it writes to store.pem. The file authorization gets that header of the latest request.
func uploadInScript(t *testing.T, script *testscript.TestScript, name string) {
	t.Helper()
	fake, seen := bucket.Fake(), script.MkAbs("authorization")
	plain := httptest.NewServer(fake)
	defer plain.Close()
	b, err := bucket.New(plain.URL)
	script.Check(err)
	script.Check(b.Put(name, []byte(script.ReadFile(name))))
	store := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = os.WriteFile(seen, []byte(r.Header.Get("Authorization")), 0o600) // the script checks it
		fake.ServeHTTP(w, r)
	}))
	script.Defer(store.Close)
	writeFile(t, script.MkAbs("store.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: store.Certificate().Raw})))
	script.Setenv("STORE", store.Listener.Addr().String())
	script.Setenv("BUCKET", b.Name)
}
