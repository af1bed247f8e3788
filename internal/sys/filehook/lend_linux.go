package filehook

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Landlock grants access to files, not names, so a rule cannot cover a database
// or folder that is later replaced, or a log that appears beside it. Granting the
// folder above would expose its other files. Instead the worker asks the server,
// which acts on a known name and lends it the descriptor.
//
// A request is a letter (open, delete or move), the flags of open, and two paths,
// each after a zero byte. The reply is one byte of errno, and any descriptor.

// lenderFD is where the worker finds its end of the socket.
const lenderFD = 3

// Lend makes a command, once started, able to borrow the files that allowed
// accepts. Call started after starting it, whether or not that worked.
func Lend(cmd *exec.Cmd, allowed func(path string, use Use) bool) (started func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "lender")
	cmd.ExtraFiles = []*os.File{theirs}
	go lend(pair[0], allowed)
	return func() { _ = theirs.Close() }, nil
}

func lend(socket int, allowed func(string, Use) bool) {
	defer func() { _ = unix.Close(socket) }()
	request := make([]byte, 3*unix.PathMax)
	for {
		n, err := unix.Read(socket, request)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return // the worker is gone
		}
		var rights []byte
		fd, err := obey(request[0], strings.Split(string(request[1:n]), "\x00"), allowed)
		if fd >= 0 {
			rights = unix.UnixRights(fd)
		}
		failure, _ := errors.AsType[unix.Errno](err)
		err = unix.Sendmsg(socket, []byte{byte(failure)}, rights, nil, unix.MSG_NOSIGNAL)
		if rights != nil {
			_ = unix.Close(fd)
		}
		if err != nil {
			return
		}
	}
}

// passedFlags are those of a worker's flags that the server opens a file with.
const passedFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_APPEND | unix.O_DIRECTORY

// obey returns a descriptor, or -1.
func obey(verb byte, fields []string, allowed func(string, Use) bool) (int, error) {
	if len(fields) != 3 || !filepath.IsAbs(fields[1]) || filepath.Clean(fields[1]) != fields[1] {
		return -1, unix.EACCES
	}
	flags, _ := strconv.Atoi(fields[0])
	flags &= passedFlags
	path, target, use := fields[1], fields[2], Write
	if verb == 'o' && flags&^unix.O_DIRECTORY == unix.O_RDONLY {
		use = Read
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			use, flags = List, unix.O_DIRECTORY
		}
	}
	if !allowed(path, use) {
		return -1, unix.EACCES
	}
	if verb == 'o' {
		return openWithoutLinks(path, flags)
	}
	dir, err := openWithoutLinks(filepath.Dir(path), unix.O_DIRECTORY)
	if err != nil {
		return -1, err
	}
	defer func() { _ = unix.Close(dir) }()
	switch {
	case verb == 'd':
		return -1, unix.Unlinkat(dir, filepath.Base(path), 0)
	case verb == 'm' && filepath.Dir(target) == filepath.Dir(path) && allowed(target, Write):
		return -1, unix.Renameat(dir, filepath.Base(path), dir, filepath.Base(target))
	}
	return -1, unix.EACCES
}

// openWithoutLinks follows no link, which could lead anywhere, and does not wait on a FIFO.
func openWithoutLinks(path string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC | unix.O_NONBLOCK), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if flags&unix.O_CREAT != 0 {
		how.Mode = 0o666
	}
	return unix.Openat2(unix.AT_FDCWD, path, &how)
}
