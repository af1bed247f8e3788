package pipes

import "os"

// Stdin returns standard input, which needs nothing done to it here.
func Stdin() (in *os.File, restore func()) { return os.Stdin, func() {} }
