package cli

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

// cancelWhenOrphaned notices a client that died while another process still
// holds the server's input open. Here a process keeps its dead parent's ID.
func cancelWhenOrphaned(_ context.Context, cancel context.CancelFunc) {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	if err != nil {
		return // the end of input still ends the server
	}
	defer func() { _ = windows.CloseHandle(parent) }()
	if _, err := windows.WaitForSingleObject(parent, windows.INFINITE); err == nil {
		cancel()
	}
}
