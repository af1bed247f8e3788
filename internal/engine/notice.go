package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// Notice is something that a caller must be told, whether or not its call succeeds.
type Notice struct {
	Kind NoticeKind
	Text string
}

// NoticeKind is what a notice is about, for the code that acts on it.
type NoticeKind int

// The kinds of notice.
const (
	// Remark is one that no code acts on.
	Remark NoticeKind = iota
	// StateLost and OutcomeUnknown are those of the notices below.
	StateLost
	OutcomeUnknown
)

var (
	// LostState is for a caller whose scratch state ended with its worker.
	LostState = Notice{StateLost, "Scratch state was lost when the database engine restarted: temp tables, variables, USE and anything written to :memory: are gone."}
	// LostConnection is for one whose connection was replaced.
	LostConnection = Notice{StateLost, "Scratch state was lost, as a failure left the connection unusable: temp tables, variables and USE are gone."}
	// UnknownOutcome is for a call that may have been writing when its engine went down.
	UnknownOutcome = Notice{OutcomeUnknown, "The call was not repeated. Either all of its changes were committed or none: check before running it again."}
)

// Notices collects one call's notices, each once, in order.
type Notices struct {
	mu   sync.Mutex
	list []Notice
}

type noticesKey struct{}

// WithNotices returns a context whose work leaves its notices in a new collection.
func WithNotices(ctx context.Context) (context.Context, *Notices) {
	notices := new(Notices)
	return context.WithValue(ctx, noticesKey{}, notices), notices
}

// Notify leaves notices for the caller behind a context, if there is one.
func Notify(ctx context.Context, notices ...Notice) {
	n, collecting := ctx.Value(noticesKey{}).(*Notices)
	if !collecting {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, notice := range notices {
		if notice.Text != "" && !slices.Contains(n.list, notice) {
			n.list = append(n.list, notice)
		}
	}
}

// Tell is Notify for a Remark. An empty one is left out.
func Tell(ctx context.Context, text string) { Notify(ctx, Notice{Text: text}) }

// List returns the notices so far.
func (n *Notices) List() []Notice {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.list)
}

// Has reports whether there is a notice of a kind.
func (n *Notices) Has(kind NoticeKind) bool {
	return slices.ContainsFunc(n.List(), func(notice Notice) bool { return notice.Kind == kind })
}

// String runs the notices together, as a reply shows them.
func (n *Notices) String() string {
	var texts []string
	for _, notice := range n.List() {
		texts = append(texts, notice.Text)
	}
	return strings.Join(texts, " ")
}
