package sandbox

import (
	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Supported reports what this kernel can confine.
func Supported() Support {
	version, err := landlocksys.LandlockGetABIVersion()
	return Support{Files: err == nil && version >= 1, Network: err == nil && version >= 4}
}

func confine(rules Rules) error {
	paths := []landlock.Rule{
		landlock.ROFiles(rules.ReadFiles...).IgnoreIfMissing(),
		landlock.RODirs(rules.ReadDirs...).IgnoreIfMissing(),
		landlock.PathAccess(landlocksys.AccessFSReadDir, rules.ListDirs...).IgnoreIfMissing(),
		landlock.RWDirs(rules.WriteDirs...).IgnoreIfMissing(),
	}
	if rules.Tidy != "" {
		paths = append(paths, landlock.PathAccess(landlocksys.AccessFSRemoveDir, rules.Tidy))
	}
	config := landlock.V11.BestEffort()
	if !rules.Network {
		return config.Restrict(paths...)
	}
	// Name resolution and TLS read these.
	paths = append(paths,
		landlock.ROFiles("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf").IgnoreIfMissing(),
		landlock.RODirs("/etc/ssl", "/etc/pki", "/usr/share/ca-certificates").IgnoreIfMissing())
	if err := config.RestrictPaths(paths...); err != nil {
		return err
	}
	return config.RestrictScoped()
}
