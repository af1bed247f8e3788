package s3

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/testkit/bucket"
)

func mockStore(t *testing.T, answer http.HandlerFunc) *store {
	t.Helper()
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	absent := filepath.Join(t.TempDir(), "absent")
	for _, setting := range append(bucket.Env(server.URL),
		"AWS_ENDPOINT_URL_S3="+server.URL, "AWS_PROFILE=", "AWS_SESSION_TOKEN=", "AWS_CONFIG_FILE="+absent, "AWS_SHARED_CREDENTIALS_FILE="+absent) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	s, err := connect(t.Context(), "bucket")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantFailure(t *testing.T, err error, errorType, words string) {
	t.Helper()
	if err == nil || engine.AsError(err).Type != errorType || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a %s that says %q", err, errorType, words)
	}
}

func TestSilenceEndsARequestAndSlownessDoesNot(t *testing.T) {
	const size = 15
	s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
		if key := strings.TrimPrefix(r.URL.Path, "/bucket/"); key == "slow" || key == "stalls" {
			w.Header().Set("ETag", `"1"`)
			w.Header().Set("Content-Length", strconv.Itoa(size))
			for sent := 0; sent < size && (key == "slow" || sent == 0); sent++ {
				time.Sleep(100 * time.Millisecond)
				_, _ = io.WriteString(w, "x")
				_ = http.NewResponseController(w).Flush()
			}
			if key == "slow" {
				return
			}
		}
		<-r.Context().Done()
	})
	defer func(usual time.Duration) { silenceLimit = usual }(silenceLimit)
	silenceLimit = time.Second
	if n, err := s.read(t.Context(), object{"slow", "1", size}, 0, size, io.Discard); n != size || err != nil {
		t.Errorf("a slow object gave %d bytes and %v", n, err)
	}
	silenceLimit = 300 * time.Millisecond
	for _, key := range []string{"stalls", "silent"} {
		_, err := s.read(t.Context(), object{key, "1", size}, 0, size, io.Discard)
		if err == nil {
			t.Fatalf("%s was read", key)
		}
		wantFailure(t, s.explain(key, err), engine.TimeoutError, "sent nothing of s3://bucket/"+key)
	}
	_, err := s.stat(t.Context(), "silent")
	wantFailure(t, err, engine.TimeoutError, "sent nothing")
	_, err = s.list(t.Context(), "p/")
	wantFailure(t, err, engine.TimeoutError, "sent nothing")
}

func TestAListingIsWholeOrRefused(t *testing.T) {
	s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
		total, _ := strconv.Atoi(r.FormValue("prefix"))
		done, _ := strconv.Atoi(r.FormValue("continuation-token"))
		count := min(total-done, 1000)
		more := fmt.Sprintf("<IsTruncated>true</IsTruncated><NextContinuationToken>%d</NextContinuationToken>", done+count)
		switch {
		case r.FormValue("prefix") == "cut":
			more = "<IsTruncated>true</IsTruncated>"
		case done+count == total:
			more = ""
		}
		_, _ = io.WriteString(w, "<ListBucketResult>"+more+strings.Repeat("<Contents><Key>k</Key></Contents>", count)+"</ListBucketResult>")
	})
	if objects, err := s.list(t.Context(), "100000"); len(objects) != 100_000 || err != nil {
		t.Errorf("got %d objects and %v", len(objects), err)
	}
	_, err := s.list(t.Context(), "100001")
	wantFailure(t, err, engine.ValueError, "more than 100000 objects")
	_, err = s.list(t.Context(), "cut")
	wantFailure(t, err, engine.IOException, "cut the listing short")
}

func TestAListingHoldsAnyKey(t *testing.T) {
	s := mockStore(t, func(w http.ResponseWriter, r *http.Request) {
		listed := "<Contents><Key>a b+%&#x1;</Key></Contents>"
		if r.FormValue("encoding-type") == "url" {
			listed = "<EncodingType>url</EncodingType><Contents><Key>a+b%2B%25%01</Key></Contents>"
		}
		_, _ = io.WriteString(w, "<ListBucketResult>"+listed+"</ListBucketResult>")
	})
	if objects, err := s.list(t.Context(), ""); len(objects) != 1 || objects[0].key != "a b+%\x01" {
		t.Errorf("got %+v and %v", objects, err)
	}
}
