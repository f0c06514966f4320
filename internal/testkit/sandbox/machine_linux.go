package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// WithoutLandlock runs the body as on a kernel that is too old for Landlock: its
// system calls fail with ENOSYS, for all that the body starts. As with [AsUser],
// the whole test is run again in another process.
func WithoutLandlock(t *testing.T, body func(*testing.T)) {
	t.Helper()
	again(t, "without-landlock", body, func(cmd *exec.Cmd) error { return runAfter(cmd, refuseLandlock) })
}

// runAfter runs a command from a thread that prepare has changed, and that ends with it.
func runAfter(cmd *exec.Cmd, prepare func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so that nothing else runs on it
		err := prepare()
		if err == nil {
			err = cmd.Run()
		}
		done <- err
	}()
	return <-done
}

func refuseLandlock() error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number; Landlock's three are consecutive
		{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 2},
		{Code: unix.BPF_JMP | unix.BPF_JGT | unix.BPF_K, K: unix.SYS_LANDLOCK_RESTRICT_SELF, Jt: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	install := func() error {
		if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
			return fmt.Errorf("installing a seccomp filter: %w", errno)
		}
		return nil
	}
	// An old kernel does not take sudo away, so that is given up only if the filter demands it.
	if err := install(); !errors.Is(err, unix.EACCES) {
		return err
	}
	return cmp.Or(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), install())
}

// runReaching runs another user's command so that it can reach some folders,
// even if they are under a private one, such as /root. That one is then, for
// this command alone, replaced by one that holds nothing else.
func runReaching(cmd *exec.Cmd, dirs ...string) error {
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return privateAbove(dir) == "" })
	if len(dirs) == 0 {
		return cmd.Run()
	}
	return runAfter(cmd, func() error {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return fmt.Errorf("only root can reach %s, and there are no mount namespaces: %w", dirs[0], err)
		}
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
			return err
		}
		var opened []*os.File // first, as one mount may hide them all
		for _, dir := range dirs {
			file, err := os.Open(dir)
			if err != nil {
				return err
			}
			defer file.Close()
			opened = append(opened, file)
		}
		for _, dir := range opened {
			if private := privateAbove(dir.Name()); private != "" {
				if err := unix.Mount("tmpfs", private, "tmpfs", 0, "mode=755"); err != nil {
					return err
				}
			}
			err := cmp.Or(os.MkdirAll(dir.Name(), 0o755),
				unix.Mount(fmt.Sprint("/proc/self/fd/", dir.Fd()), dir.Name(), "", unix.MS_BIND|unix.MS_REC, ""))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// privateAbove returns the highest folder above dir that others may not enter, or "".
func privateAbove(dir string) (private string) {
	for dir = filepath.Dir(dir); dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			private = dir
		}
	}
	return private
}
