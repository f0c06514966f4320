package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
)

func TestAnOrdinaryUserRunsEveryAgent(t *testing.T) {
	AsUser(t, func(t *testing.T) {
		run := func(t *testing.T, s *Sandbox, kind string) {
			if id := s.Exec("id", "-u").OK().Stdout; id == "0\n" {
				t.Fatal("the sandbox is root's")
			}
			s.Muster("run", "--agent", kind, "Greet"+Script("", "write hello.txt Hello", "commit Greet", "finish done Greeted")).OK()
			s.Exec("sh", "-ec", "mkdir -p litter/in; chmod -R a-w litter").OK() // which the sandbox still removes
		}
		t.Run("fake", func(t *testing.T) { run(t, New(t, WithFake("fake")), "fake") })
		clis.Each(t, func(t *testing.T, cli clis.CLI) { run(t, New(t, WithCLI(cli)), cli.Kind) })
	})
}

func TestWithoutLandlockReachesTheServer(t *testing.T) {
	EachUser(t, func(t *testing.T) {
		WithoutLandlock(t, func(t *testing.T) {
			if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno != unix.ENOSYS {
				t.Errorf("asking for Landlock's version gave %v", errno)
			}
			s := New(t)
			s.Muster("workspace", "create").OK()
			status := s.Read(fmt.Sprintf("/proc/%s/status", s.JSON("status").OK().Field("server.pid")))
			if !strings.Contains(status, "Seccomp:\t2") {
				t.Errorf("the server has no filter:\n%s", status)
			}
		})
	})
}

func TestAnotherUserReachesAFolderUnderAPrivateOne(t *testing.T) {
	private := t.TempDir()
	wanted := filepath.Join(private, "wanted")
	for _, err := range []error{testkit.WriteFile(wanted+"/a", "a"), testkit.WriteFile(private+"/b", "b"), os.Chmod(private, 0o700)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if os.Getuid() != 0 || exec.Command("unshare", "--mount", "true").Run() != nil {
		t.Skip("it takes root, and mount namespaces")
	}
	cmd := exec.Command("sh", "-c", "test -r $0/a && ! test -e $0/../b", wanted)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if err := runReaching(cmd, wanted); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(private + "/b"); err != nil {
		t.Errorf("the mount was not the command's alone: %v", err)
	}
}
