package site

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"muster/internal/base/environ"
)

// temporary are the folders in which any program expects to write.
func temporary(env environ.Env) []string {
	folders := resolve(env, "/tmp", "/var/tmp", "/dev/shm", "$TMPDIR")
	if runtime.GOOS == "darwin" {
		folders = append(folders, "/private/var/folders")
	}
	return folders
}

// devices are those that ordinary programs write to. Disks are not among them.
func devices() []string {
	paths := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}
	if runtime.GOOS == "darwin" {
		return append(paths, "/dev/fd", "/dev/dtracehelper")
	}
	gpus, _ := filepath.Glob("/dev/nvidia*") // the pattern is good
	paths = slices.Concat(paths, gpus, []string{"/dev/pts", "/dev/mqueue", "/dev/dri", "/dev/kfd", "/dev/kvm"})
	// A browser's sandbox writes its own uid_map. Root could change the kernel's settings there.
	if os.Geteuid() != 0 {
		paths = append(paths, "/proc")
	}
	return paths
}
