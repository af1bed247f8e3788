package filehook

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Landlock grants access to files, not names, so a rule cannot cover a database
// that is later replaced, or a log that appears beside it. Granting the folder
// would expose its other files. Instead the worker asks the server, which opens
// a known name for reading and lends it the descriptor.

// lenderFD is where the worker finds its end of the socket.
const lenderFD = 3

// Lend makes a command, once started, able to borrow the files that allowed
// accepts. Call started after starting it, whether or not that worked.
func Lend(cmd *exec.Cmd, allowed func(path string) bool) (started func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "lender")
	cmd.ExtraFiles = []*os.File{theirs}
	go lend(pair[0], allowed)
	return func() { _ = theirs.Close() }, nil
}

func lend(socket int, allowed func(path string) bool) {
	defer func() { _ = unix.Close(socket) }()
	request := make([]byte, unix.PathMax)
	for {
		n, err := unix.Read(socket, request)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return // the worker is gone
		}
		var rights []byte
		fd := -1
		if path := string(request[:n]); allowed(path) {
			// No link, which could lead anywhere, and no waiting on a FIFO.
			if fd, err = syscall.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0); err == nil {
				rights = unix.UnixRights(fd)
			}
		}
		err = unix.Sendmsg(socket, []byte{0}, rights, nil, unix.MSG_NOSIGNAL)
		if rights != nil {
			_ = unix.Close(fd)
		}
		if err != nil {
			return
		}
	}
}
