package dbfile

import "time"

// Calls that overlap would keep a file locked for ever, and nothing shows that
// another program is waiting for it. So now and then new calls are held back
// until the running ones have ended and the file has been free for a moment.
const (
	pauseEvery = 3 * time.Second
	pause      = 100 * time.Millisecond
	// longestDrain bounds how long calls are held back for those that are running.
	longestDrain = 3 * time.Second
)

// overlap decides when to pause. It is guarded by Set.mu.
type overlap struct {
	running map[*Use]time.Time
	// since is when calls first overlapped after the last pause, or zero.
	since time.Time
	// longest is the longest call that has ended since then.
	longest time.Duration
	// free is when the last call ended.
	free time.Time
}

func (o *overlap) begin(use *Use, now time.Time) {
	switch {
	case len(o.running) == 0 && now.Sub(o.free) >= pause:
		o.since, o.longest = time.Time{}, 0
	case len(o.running) > 0 && o.since.IsZero():
		o.since = now
	}
	o.running[use] = now
}

func (o *overlap) end(use *Use, now time.Time) {
	o.longest, o.free = max(o.longest, now.Sub(o.running[use])), now
	delete(o.running, use)
}

// holdsBack reports whether a new call must wait. It never waits for a call
// that has run much longer than any that ended, as that may go on and on.
func (o *overlap) holdsBack(now time.Time) bool {
	if o.since.IsZero() || now.Sub(o.since) < pauseEvery {
		return false
	}
	for _, began := range o.running {
		if now.Sub(began) > min(2*o.longest+pause, longestDrain) {
			o.since, o.longest = now, 0
			return false
		}
	}
	return len(o.running) > 0 || now.Sub(o.free) < pause
}
