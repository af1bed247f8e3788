package mcp

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/netutil"

	"github.com/duckgate/duckgate/internal/mcp/auth"
	"github.com/duckgate/duckgate/internal/mcp/metrics"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/tools"
)

const (
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	keepAlive      = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	maxConnections = 4096
	// drainLimit is how long calls in flight may take once the server is told to stop.
	drainLimit = 25 * time.Second

	// sessionless is the first revision of the protocol that has no sessions.
	sessionless = "2026-07-28"
)

// HTTP serves many callers.
type HTTP struct {
	Info Info
	// URL is the address of /mcp as clients know it.
	URL *url.URL
	// Hosts are the names that requests may use besides URL's and this machine's addresses.
	Hosts   []string
	Origins []string
	// TLS is nil for plain HTTP.
	TLS                     *tls.Config
	Stateless, JSONResponse bool

	Auth *auth.Authenticator
	// Scopes are those that an OAuth client should ask for.
	Scopes      []string
	MaxCallers  int
	IdleTimeout time.Duration
	// Connect makes a caller. A transient one stands for all of a token's chats.
	Connect func(who *policy.Identity, transient bool) *tools.Client
	// Health fails if no query could run.
	Health  func(context.Context) error
	Metrics *metrics.Metrics
}

// Serve answers requests until the context ends, and then lets the calls in flight finish.
func (h *HTTP) Serve(ctx context.Context, listener net.Listener) error {
	work, stopWork := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWork(errStopped)
	server := &http.Server{
		Handler:           h.Metrics.Count(h.checkOrigin(listener.Addr(), h.routes(ctx, newCallers(work, h)))),
		BaseContext:       func(net.Listener) context.Context { return work },
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: keepAlive, MaxHeaderBytes: maxHeaderBytes,
		TLSConfig: h.TLS, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	listener = netutil.LimitListener(listener, maxConnections)
	failed := make(chan error, 1)
	go func() {
		if h.TLS != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("stopping once the calls in flight have ended")
	defer time.AfterFunc(drainLimit, func() { stopWork(errStopped) }).Stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainLimit+2*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// routes returns the handler of a server that starts to drain when serving ends.
func (h *HTTP) routes(serving context.Context, callers *callers) http.Handler {
	mux := http.NewServeMux()
	endpoint := h.authenticate(h.endpoint(serving, callers))
	mux.Handle("/mcp", endpoint)
	mux.Handle("/mcp/{$}", endpoint)
	mux.Handle("GET /metrics", h.authenticate(h.Metrics.Handler()))
	mux.HandleFunc("GET /health", h.serveHealth)
	if h.Auth.OAuth != nil {
		mux.Handle(metadataPath, h.resourceMetadata())
		mux.Handle(metadataPath+"/", h.resourceMetadata())
	}
	return mux
}

func (h *HTTP) serveHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Second)
	defer cancel()
	w.Header().Set("Content-Type", "application/json")
	status := "ok"
	if h.Health(ctx) != nil { // the cause is in the log, as anyone may ask here
		status = "unavailable"
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = w.Write([]byte(`{"status":"` + status + `"}` + "\n")) // nobody is left to tell
}

// endpoint routes by revision, as the SDK's handler with sessions rejects the
// newer ones, and the one without ignores the cancellations of the older.
func (h *HTTP) endpoint(serving context.Context, callers *callers) http.Handler {
	server := newServer(h.Info, callers.find)
	handler := func(stateless bool) http.Handler {
		return withVisit(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
			Stateless: stateless, JSONResponse: h.JSONResponse, MaxRequestBodyBytes: maxMessageBytes, PropagateRequestCancellation: true,
			SessionTimeout: h.IdleTimeout, DisableLocalhostProtection: true, // checkOrigin knows about proxies too
		}))
	}
	withSessions, without := callers.inOrder(explainSilence(handler(false))), explainSilence(handler(true))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "subscriptions/listen" { // it would hold up a drain for ever
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(serving, cancel)()
			r = r.WithContext(ctx)
		}
		switch {
		case h.Stateless || r.Header.Get("Mcp-Protocol-Version") >= sessionless:
			without.ServeHTTP(w, r)
		case r.Method == http.MethodGet:
			w.Header().Set("Allow", "POST, DELETE")
			http.Error(w, "This server sends nothing unasked, so it has no stream to open.", http.StatusMethodNotAllowed)
		case r.Method == http.MethodDelete:
			callers.interrupt(identityOf(r), r.Header.Get("Mcp-Session-Id"))
			withSessions.ServeHTTP(w, r)
		default:
			withSessions.ServeHTTP(w, r)
		}
	})
}

const sessionEnded = "the session has ended; start a new one"

var errStopped = errors.New("the server stopped before this request was answered")

// explainSilence gives a status to a request whose session or server ended under
// it. The SDK then returns without a word, which would be an empty 200.
func explainSilence(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watched := &watchedWriter{ResponseWriter: w}
		next.ServeHTTP(watched, r)
		switch cause := context.Cause(r.Context()); {
		case watched.begun:
		case cause == nil:
			http.Error(w, sessionEnded, http.StatusNotFound)
		case errors.Is(cause, errStopped):
			http.Error(w, cause.Error(), http.StatusServiceUnavailable)
		}
	})
}

// watchedWriter notes whether a response has begun, and whether its last event was a reply.
type watchedWriter struct {
	http.ResponseWriter
	begun, replied bool
}

func (w *watchedWriter) WriteHeader(status int) {
	w.begun = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.begun, w.replied = true, bytes.HasPrefix(data, []byte("event: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":"))
	return w.ResponseWriter.Write(data)
}

// Flush leaves a reply to go out in one packet with the end of the response, which follows it.
func (w *watchedWriter) Flush() {
	if !w.replied {
		_ = http.NewResponseController(w.ResponseWriter).Flush() // a client that has gone ends the request
	}
}
