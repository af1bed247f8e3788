package local

import (
	"slices"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	// memoryPoll is how often a busy worker's memory is measured.
	memoryPoll = 20 * time.Millisecond
	// memorySlack covers the program itself and what DuckDB does not count, and workerSlack each further worker.
	memorySlack = 256 << 20
	workerSlack = 64 << 20
)

// Memory divides one memory limit equally among the workers that are running. Its zero value is ready to use.
type Memory struct {
	mu sync.Mutex
	// workers is replaced, never changed in place.
	workers []*process
}

func (m *Memory) running() []*process {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.workers
}

func (m *Memory) join(p *process) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.announce()
	m.workers = append(slices.Clone(m.workers), p)
}

func (m *Memory) leave(p *process) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.workers = slices.DeleteFunc(slices.Clone(m.workers), func(other *process) bool { return other == p })
	m.announce()
}

// announce is for idle workers. Any command tells the count, as it is once the lock is free.
func (m *Memory) announce() {
	for _, p := range m.workers {
		go p.send(command{Verb: recount})
	}
}

// watchIdleMemory covers the import of a data file, which can outlast its call.
func (p *process) watchIdleMemory() {
	for {
		select {
		case <-p.gone:
			return
		case <-time.After(time.Second):
			p.enforceMemory()
		}
	}
}

// enforceMemory ends the worker if all of them together are far past the limit, and it is the largest.
func (p *process) enforceMemory() {
	workers, limit := p.memory.running(), p.hello.MemoryLimit
	count := int64(max(len(workers), 1))
	allowed := limit + limit/2 + memorySlack + (count-1)*workerSlack
	used := residentBytes(p.cmd.Process.Pid)
	if used <= allowed/count {
		return
	}
	total := used
	for _, other := range workers {
		if other == p {
			continue
		}
		theirs := residentBytes(other.cmd.Process.Pid)
		if theirs > used {
			return
		}
		total += theirs
	}
	if total > allowed {
		p.kill(engine.Errorf(engine.OutOfMemoryException,
			"The query was stopped at %d MB of memory, far past the memory limit of %d MB (--memory-limit).", total/1e6, limit/1e6).
			WithHint("Avoid building very large lists or strings; filter or aggregate earlier."))
	}
}
