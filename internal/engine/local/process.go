package local

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/sys/filehook"
	"github.com/duckgate/duckgate/internal/sys/scratch"
	"github.com/duckgate/duckgate/internal/sys/workdir"
)

const (
	// interruptGrace is how long a cancelled query has to stop by itself.
	interruptGrace = time.Second
	// exitGrace is how long a worker has to checkpoint when the server ends.
	exitGrace = 5 * time.Second
)

// process is the server's side of one worker.
type process struct {
	cmd    *exec.Cmd
	spill  *scratch.Folder
	memory *Memory
	// ready closes once hello is set.
	ready chan struct{}
	hello greeting
	// gone closes once the process has exited and cause is set.
	gone chan struct{}

	sending sync.Mutex
	pipe    io.WriteCloser
	out     *gob.Encoder

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan answer
	cause   *engine.Error
}

// passedVariables are all that the worker sees of the environment.
var passedVariables = []string{"HOME", "USERPROFILE", "SYSTEMROOT", "TZ", "LANG", "LC_ALL"}

// allocatorTuning keeps glibc's malloc from growing each thread's heap a page at
// a time, and from returning memory that the next query needs again.
const allocatorTuning = "GLIBC_TUNABLES=glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=8388608:glibc.malloc.trim_threshold=33554432"

func environment(homeDir string) []string {
	env := []string{allocatorTuning}
	for _, name := range passedVariables {
		value, ok := os.LookupEnv(name)
		if homeDir != "" && (name == "HOME" || name == "USERPROFILE") {
			value, ok = homeDir, true
		}
		if ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func startProcess(options workerOptions, memory *Memory) (*process, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	spill, err := scratch.New()
	if err != nil {
		return nil, err
	}
	p := &process{spill: spill, memory: memory, ready: make(chan struct{}), gone: make(chan struct{}), waiting: map[uint64]chan answer{}}
	workdir.Follow() // the worker starts where the server is
	p.cmd = exec.Command(program, marker)
	p.cmd.Args[0] = os.Args[0]
	p.cmd.Env, p.cmd.Stderr = environment(options.HomeDir), os.Stderr
	options.Engine.SpillDir, options.Engine.Proxies = spill.Path, proxiesFor(options.Engine.Extensions)
	in, err := p.launch(options)
	if err != nil {
		return nil, errors.Join(err, spill.Remove())
	}
	go p.listen(options, gob.NewDecoder(in))
	return p, nil
}

func (p *process) launch(options workerOptions) (io.Reader, error) {
	started, err := filehook.Lend(p.cmd, newLender(p, options.Engine).allows)
	if err != nil {
		return nil, err
	}
	defer started()
	if p.pipe, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	in, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = gob.NewEncoder(p.pipe)
	return in, p.cmd.Start()
}

// listen hands out answers until the worker ends, and then cleans up after it.
func (p *process) listen(options workerOptions, in *gob.Decoder) {
	err := p.out.Encode(options)
	if err == nil {
		err = in.Decode(&p.hello)
	}
	greeted := err == nil && p.hello.Error == nil
	if greeted {
		p.memory.join(p)
		close(p.ready)
		go p.watchIdleMemory()
	}
	for greeted && err == nil {
		var next answer
		if err = in.Decode(&next); err == nil {
			p.deliver(next)
		}
	}
	_ = p.cmd.Process.Kill() // it has usually exited already
	p.memory.leave(p)
	exit := p.cmd.Wait()
	if err := p.spill.Remove(); err != nil {
		slog.Warn("removing the spill folder failed", "error", err)
	}
	p.blame(p.hello.Error)
	p.blame(engine.Errorf(engine.FatalException, "The database engine stopped unexpectedly (%v).", exit))
	close(p.gone)
}

func (p *process) deliver(a answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiter := p.waiting[a.ID]; waiter != nil {
		waiter <- a
		delete(p.waiting, a.ID)
	}
}

// blame records why the worker ended, unless that is known already.
func (p *process) blame(cause *engine.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause == nil {
		p.cause = cause
	}
}

func (p *process) kill(cause *engine.Error) {
	p.blame(cause)
	_ = p.cmd.Process.Kill() // it may have exited already
	<-p.gone
}

// failure returns a copy of the reason why the worker ended.
func (p *process) failure() *engine.Error {
	p.mu.Lock()
	defer p.mu.Unlock()
	cause := *p.cause
	// Memory is the one cause that a call running alone must have brought about.
	if isClosed(p.ready) && (cause.Type != engine.OutOfMemoryException || len(p.waiting) > 1) {
		cause.Reason = engine.WorkerLost
	}
	return &cause
}

// send reports whether a command got through. If not, the worker is ending, which gone reports.
func (p *process) send(next command) bool {
	p.sending.Lock()
	defer p.sending.Unlock()
	next.OtherWorkers = max(len(p.memory.running())-1, 0)
	return p.out.Encode(next) == nil
}

var (
	errGone   = errors.New("the worker ended")
	errUnsent = errors.New("the worker had ended before the request")
)

// call runs a request on a ready worker, and ends the worker if that is the
// only way to hold the request to its deadline or its memory.
func (p *process) call(ctx context.Context, next command) (answer, error) {
	answers := make(chan answer, 1)
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.waiting[id] = answers
	p.mu.Unlock()
	next.ID = id
	sent := p.send(next)

	measure := time.NewTicker(memoryPoll)
	defer measure.Stop()
	cancelled := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case a := <-answers:
			return a, nil
		case <-p.gone:
			if len(answers) > 0 {
				return <-answers, nil
			}
			if !sent {
				return answer{}, errUnsent
			}
			return answer{}, errGone
		case <-cancelled:
			cancelled, overdue = nil, time.After(interruptGrace)
			go p.send(command{Verb: cancel, ID: id})
		case <-overdue:
			p.kill(engine.Errorf(engine.InterruptException, "The database engine was restarted to stop a query that ignored its interrupt."))
		case <-measure.C:
			p.enforceMemory()
		}
	}
}

// stop lets the worker checkpoint and exit.
func (p *process) stop() {
	_ = p.pipe.Close() // already closed if the worker is gone
	select {
	case <-p.gone:
	case <-time.After(exitGrace):
		p.kill(nil)
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// checkStaged keeps a subverted worker from naming other files for the server to move.
func (p *process) checkStaged(a answer) error {
	files := []engine.File{a.File}
	if a.Results != nil {
		files = a.Results.Files
	}
	for _, file := range files {
		if file.Staged != "" && filepath.Dir(file.Staged) != p.spill.Path {
			return fmt.Errorf("the engine staged a file outside its folder: %s", file.Staged)
		}
	}
	return nil
}
