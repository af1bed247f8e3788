package mcp

import (
	"bytes"
	"context"
	"errors"
	"net/http"
)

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
