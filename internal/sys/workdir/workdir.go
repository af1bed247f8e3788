// Package workdir shares the process's one working folder among work that needs different ones.
package workdir

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// Start is the folder in which the process started, and where it is whenever no work needs another.
// It is empty if that folder has been removed.
var Start = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
})

var (
	// turn lines up those who are entering, so that none is starved.
	turn = make(chan struct{}, 1)

	mu sync.Mutex
	// current is empty while the process is in Start.
	current string
	users   int
	// vacated closes when users drops to zero.
	vacated chan struct{}
)

// In does some work in a folder, once no work is going on in another.
func In(ctx context.Context, dir string, work func() error) error {
	if dir == Start() {
		dir = ""
	}
	if err := enter(ctx, dir); err != nil {
		return err
	}
	defer leave()
	return work()
}

func enter(ctx context.Context, dir string) error {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		busy, err := tryEnter(dir)
		if busy == nil {
			return err
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func tryEnter(dir string) (busy <-chan struct{}, err error) {
	mu.Lock()
	defer mu.Unlock()
	if users > 0 && (dir != current || isReplaced(cmp.Or(dir, Start()))) {
		return vacated, nil
	}
	if users == 0 {
		if err := move(dir); err != nil {
			return nil, err
		}
		vacated = make(chan struct{})
	}
	users++
	return nil, nil
}

func leave() {
	mu.Lock()
	defer mu.Unlock()
	users--
	if users == 0 {
		_ = move("") // if it fails, it does so again for the next work that needs Start
		close(vacated)
	}
}

// Follow moves to a new folder that has taken Start's place, unless work is going on.
func Follow() {
	mu.Lock()
	defer mu.Unlock()
	if users == 0 {
		_ = move("") // as in leave
	}
}

// isReplaced reports whether a path, by which the working folder was entered, leads to another now.
func isReplaced(dir string) bool {
	named := fileversion.Of(dir)
	return named.Exists() && !named.SameFile(fileversion.Of("."))
}

func move(dir string) (err error) {
	switch {
	case dir != "":
		err = os.Chdir(dir)
	case current != "" || isReplaced(Start()):
		err = os.Chdir(Start())
	}
	if err == nil {
		current = dir
	}
	return err
}
