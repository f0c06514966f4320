package sandbox

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(Run(m.Run)) }

func TestScripts(t *testing.T) { Scripts(t, "testdata") }

func TestStartsCleanAndRunsMuster(t *testing.T) {
	t.Setenv("PRIVATE", "secret")
	s := New(t, WithFiles(map[string]string{"sub/a.txt": "a"}), WithoutIdentity())
	if env := s.Exec("env").OK().Stdout; strings.Contains(env, "PRIVATE") {
		t.Errorf("the environment is inherited:\n%s", env)
	}
	if files := s.In("sub").Git("ls-files"); files != "a.txt" {
		t.Errorf("sub holds %q", files)
	}
	s.Exec("git", "commit", "--allow-empty", "-m", "Nobody's").Exits(128)
	if running := s.JSON("status").OK().Field("server.running"); running != "false" {
		t.Errorf("server.running is %s", running)
	}
}

func TestCloseNamesAndEndsALeakedProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows another process's environment")
	}
	w, err := NewWorld()
	if err != nil {
		t.Fatal(err)
	}
	leak := w.Command(w.Repo, "sleep", "1000")
	if err := leak.Start(); err != nil {
		t.Fatal(err)
	}
	if err := w.reap(0); err == nil || !strings.Contains(err.Error(), "sleep 1000") {
		t.Errorf("got %v", err)
	}
	if err := leak.Wait(); err == nil {
		t.Error("the process was not killed")
	}
	if err := w.Close(); err != nil {
		t.Error(err)
	}
}

func TestAnAgentCanLeaveMarksAndReportsOfRaces(t *testing.T) {
	s := New(t)
	s.JSON("run", "Mark"+Script("", `sh touch "$MARKS/mine" "${GORACE##*log_path=}-could"`, "finish nothing Marked")).OK()
	if !s.Exists(s.Mark("mine")) || !s.Exists(s.Mark("race-could")) {
		t.Errorf("the marks are %q", s.Exec("ls", s.Marks).Stdout)
	}
}
