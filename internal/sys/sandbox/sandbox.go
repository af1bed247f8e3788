// Package sandbox is the third wall: the operating system's confinement of the
// worker process. Only Linux, through Landlock, has it.
package sandbox

import (
	"errors"
	"fmt"
)

// Mode is the --sandbox setting.
type Mode string

// The modes.
const (
	Auto    Mode = "auto"
	Require Mode = "require"
	Off     Mode = "off"
)

// Rules list all that a confined process may open. Missing paths are ignored.
type Rules struct {
	ReadFiles []string
	ReadDirs  []string
	// ListDirs may be listed, but their files not opened.
	ListDirs []string
	// WriteDirs may be read too.
	WriteDirs []string
	// Tidy is a folder in which empty folders may be removed, so that a worker
	// whose server was killed can remove its own.
	Tidy    string
	Network bool
}

// Support says what this system can confine.
type Support struct{ Files, Network bool }

// Check returns an error if the system cannot give what the mode demands.
func (m Mode) Check() error {
	switch support := Supported(); {
	case m != Require:
		return nil
	case !support.Files:
		return errors.New("--sandbox require: this system cannot confine the engine, which takes Linux with Landlock")
	case !support.Network:
		return errors.New("--sandbox require: this kernel's Landlock cannot restrict the network, which takes Linux 6.7 or later")
	}
	return nil
}

// Confine restricts every thread of this process, for good.
func (m Mode) Confine(rules Rules) error {
	if m == Off || !Supported().Files {
		return m.Check()
	}
	if err := confine(rules); err != nil {
		return fmt.Errorf("confining the engine failed (--sandbox off skips this): %w", err)
	}
	return nil
}
