package fileversion

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Of returns the version of what a path leads to.
func Of(path string) Version {
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	name, err := windows.UTF16PtrFromString(longForm(path))
	if err != nil {
		return Version{}
	}
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return Version{}
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	return take(handle)
}

// longForm lifts the limit of 260 characters from a clean path that starts with a drive.
func longForm(path string) string {
	if len(path) >= 248 && path[1] == ':' {
		return `\\?\` + path
	}
	return path
}

// OfOpen returns the version of an open file, whatever has become of its name.
func OfOpen(file *os.File) Version { return take(windows.Handle(file.Fd())) }

func take(handle windows.Handle) Version {
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(handle, &info) != nil {
		return Version{}
	}
	var basic struct { // FILE_BASIC_INFO
		_       [3]int64
		changed windows.Filetime
		_       uint64
	}
	err := windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err != nil || basic.changed == (windows.Filetime{}) { // FAT keeps no such time
		basic.changed = info.LastWriteTime
	}
	return Version{
		device: uint64(info.VolumeSerialNumber), inode: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		Size:    int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Written: info.LastWriteTime.Nanoseconds(), Changed: basic.changed.Nanoseconds(),
	}
}
