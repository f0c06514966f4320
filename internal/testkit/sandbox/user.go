package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"muster/internal/testkit"
)

// nobody is the user and the group that root's tests fall back on.
const nobody = 65534

// EachUser runs the body in the subtests "root" and "user". The first is
// skipped unless the suite runs as root.
func EachUser(t *testing.T, body func(*testing.T)) {
	t.Run("root", func(t *testing.T) {
		if os.Getuid() != 0 {
			t.Skip("the suite does not run as root")
		}
		body(t)
	})
	t.Run("user", func(t *testing.T) { AsUser(t, body) })
}

// AsUser runs the body as an ordinary user: the current one, or nobody in place of root.
//
// For root the whole test is run again in another process, so call it once in a
// test, and make sandboxes inside the body. nobody has Go caches of its own, with no modules.
func AsUser(t *testing.T, body func(*testing.T)) {
	t.Helper()
	if os.Getuid() != 0 {
		body(t)
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can root's tests become another user")
	}
	again(t, "as-nobody", body, func(cmd *exec.Cmd) error {
		// What the copy could not make for itself in this checkout.
		fake, unbuilt := testkit.FakeProgram()
		home := filepath.Join(testkit.Root(), ".tools", "nobody")
		if err := errors.Join(unbuilt, os.MkdirAll(home, 0o755), os.Chown(home, nobody, nobody)); err != nil {
			return err
		}
		cmd.Env = append(cmd.Env, testkit.FakeVariable+"="+fake, "HOME="+home, "TMPDIR=/tmp", "XDG_CONFIG_HOME=",
			"GOCACHE="+home+"/go-build", "GOPATH="+home+"/go", "GOMODCACHE=")
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return runReaching(cmd, testkit.Root(), filepath.Dir(Binary()))
	})
}
