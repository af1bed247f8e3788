package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/bucket"
)

func TestS3BucketsInTwoRegions(t *testing.T) {
	t.Parallel()
	for name, wrongRegion := range map[string]struct {
		status int
		code   string
		// named says that the refusal names the region. A HEAD of the bucket always does.
		named bool
	}{
		"redirected":       {http.StatusMovedPermanently, "PermanentRedirect", true},
		"not told where":   {http.StatusMovedPermanently, "PermanentRedirect", false},
		"signed wrongly":   {http.StatusBadRequest, "AuthorizationHeaderMalformed", true},
		"an opt-in region": {http.StatusBadRequest, "IllegalLocationConstraintException", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := fakeRemote(t)
			other, err := bucket.New(r.endpoint)
			must(t, err)
			r.put(t, "near.csv", "n\n1\n")
			must(t, other.Put("lake/far.csv", []byte("n\n2\n")))
			regions := map[string]string{r.Name: "eu-north-1", other.Name: "ap-south-1"}
			var misdirected atomic.Int64
			r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
				region := regions[strings.Split(request.URL.Path, "/")[1]]
				if strings.Contains(request.Header.Get("Authorization"), "/"+region+"/s3/") {
					store.ServeHTTP(w, request)
					return
				}
				if wrongRegion.named || request.Method == http.MethodHead {
					w.Header().Set("X-Amz-Bucket-Region", region)
				}
				if isDownload(request) {
					misdirected.Add(1)
				}
				refuseWith(wrongRegion.status, wrongRegion.code)(w, request, nil)
			})
			r.start(t, r.URL("near.csv"), other.URL("lake/")).query(t, "SELECT near.n, far.n FROM near, far").wantRows(`[[1,2]]`)
			if misdirected.Load() > 0 {
				t.Error("a download went to the wrong region, after the right one was known")
			}
		})
	}
}

func TestS3RequesterPaysOnlyWithConsent(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "lake/t.csv", "n\n1\n")
	var billed atomic.Int64
	r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if request.Header.Get("X-Amz-Request-Payer") != "requester" {
			refuseWith(http.StatusForbidden, "AccessDenied")(w, request, nil)
			return
		}
		billed.Add(1)
		store.ServeHTTP(w, request)
	})
	sources := []string{r.URL("lake/"), r.URL("lake/t.csv")}
	for _, source := range sources {
		r.start(t, source).query(t, "FROM t").wantError("PermissionError", "Requester Pays", "AWS_REQUEST_PAYER=requester")
		r.setup(source).withEnv("AWS_REQUEST_PAYER=no").start(t).query(t, "FROM t").wantError("ValueError", "AWS_REQUEST_PAYER must be requester")
	}
	if billed.Load() > 0 {
		t.Fatal("the user was billed without having agreed")
	}
	for _, source := range sources {
		r.setup(source).withEnv("AWS_REQUEST_PAYER=requester").start(t).query(t, "FROM t").wantRows(`[[1]]`)
	}
}

func TestS3ArchivedObject(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "lake/archived.csv", "n\n1\n")
	for name := range strings.FieldsSeq("b c d e f g h i j k") { // more than are fetched at once
		r.put(t, "lake/"+name+".csv", "of_"+name+"\n2\n")
	}
	r.put(t, "shop.duckdb", readFile(t, newShop(t)))
	r.put(t, "shop.duckdb.wal", "commits")
	r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if strings.HasSuffix(request.URL.Path, "archived.csv") || strings.HasSuffix(request.URL.Path, ".wal") {
			refuseWith(http.StatusForbidden, "InvalidObjectState")(w, request, nil)
		} else {
			store.ServeHTTP(w, request)
		}
	})
	r.start(t, r.URL("lake/archived.csv")).query(t, "FROM archived").wantError("IOException", "is archived", "restore")
	r.start(t, r.URL("shop.duckdb")).query(t, countOrders).wantError("IOException", r.URL("shop.duckdb.wal")+" is archived")

	s := r.start(t, r.URL("lake/"))
	eventually(t, "the other tables show their columns", func() bool {
		return strings.Contains(s.call(t, "search_catalog", object{"query": "of_k"}).text, `"columns":"of_k"`)
	})
	s.query(t, "FROM b").wantRows(`[[2]]`)
	s.query(t, "FROM archived").wantError("IOException", r.URL("lake/archived.csv")+" is archived", "restore")
	r.interfere(nil)
	s.query(t, "FROM archived").wantRows(`[[1]]`)
}

// Google's front end adds to Accept-Encoding before the signature is checked.
func TestS3OnGoogleCloudStorage(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		r.put(t, "lake/t.csv", "n\n1\n")
		r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
			wantText(t, request.Header.Get("Accept-Encoding"), "identity") // or Go would unpack what it gets
			request.Header.Set("Accept-Encoding", "identity,gzip(gfe)")
			if strings.Contains(request.Header.Get("Authorization"), "accept-encoding") {
				refuseWith(http.StatusForbidden, "SignatureDoesNotMatch")(w, request, nil)
			} else {
				store.ServeHTTP(w, request)
			}
		})
		for _, source := range []string{r.URL("lake/"), r.URL("lake/t.csv")} {
			r.start(t, source).query(t, "FROM t").wantRows(`[[1]]`)
		}
		r.interfere(refuseWith(http.StatusBadRequest, "UserProjectMissing"))
		r.start(t, r.URL("lake/")).query(t, "FROM t").wantError("PermissionError", "Requester Pays")
	})
}
