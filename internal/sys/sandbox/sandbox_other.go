//go:build !linux

package sandbox

import "errors"

// Supported reports that this system confines nothing.
func Supported() Support { return Support{} }

func confine(Rules) error { return errors.ErrUnsupported }
