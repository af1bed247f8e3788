package transport

import "net/http"

// noticeEndedSession sends the 404 that makes a client start a new session. When
// one ends under a request, the SDK returns without a word, which is an empty 200.
func noticeEndedSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watched := &watchedWriter{ResponseWriter: w}
		next.ServeHTTP(watched, r)
		if !watched.begun && r.Context().Err() == nil {
			http.Error(w, sessionEnded, http.StatusNotFound)
		}
	})
}

const sessionEnded = "the session has ended; start a new one"

// watchedWriter notes whether a response has begun.
type watchedWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *watchedWriter) WriteHeader(status int) {
	w.begun = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.begun = true
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the SDK flush its events.
func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
