package trino

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts = 20
	// pauseStep is the first pause, as Trino's protocol asks, and what each later one adds.
	pauseStep = 50 * time.Millisecond
	// maxPatience bounds a request's pauses, also where calls have no timeout.
	maxPatience = 2 * time.Minute
)

// sendPatiently repeats a request that a busy gateway turned away. If the
// call has no time for the next pause, it returns that answer at once.
func (c *client) sendPatiently(ctx context.Context, r request) (*http.Response, error) {
	end := time.Now().Add(maxPatience)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(end) {
		end = deadline
	}
	for attempt := 1; ; attempt++ {
		response, err := c.send(ctx, r)
		if err != nil || !r.repeatsAfter(response.StatusCode) {
			return response, err
		}
		pause := max(askedPause(response), time.Duration(attempt)*pauseStep)
		if attempt == maxAttempts || pause+pauseStep > time.Until(end) {
			return response, nil
		}
		_ = response.Body.Close() // only the status counts
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r request) repeatsAfter(status int) bool {
	switch status {
	case http.StatusTooManyRequests: // it was not passed on
		return true
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout: // it may have been
		return !r.writes
	}
	return false
}

// askedPause reads Retry-After, which holds seconds or a date. Without one it is not positive.
func askedPause(response *http.Response) time.Duration {
	value := response.Header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(value, 10, 64) // zero for nonsense, and the most for too much
	return time.Duration(min(seconds, math.MaxInt32)) * time.Second
}
