package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == asClient {
		main()
	}
	os.Exit(sandbox.Run(m.Run))
}

// relayed serves the relay, and returns a function that runs its program and requires some text of the output.
func relayed(t *testing.T, s *sandbox.Sandbox) func(want string, words ...string) string {
	program, served := filepath.Join(t.TempDir(), "relay"), make(chan error, 1)
	go func() { served <- serveRelay(s.World, program) }()
	testkit.Eventually(t, "the relay's program", func() bool {
		_, err := os.Stat(program)
		return err == nil
	})
	use := func(want string, words ...string) string {
		t.Helper()
		out, _ := exec.Command(program, words...).CombinedOutput()
		if !strings.Contains(string(out), want) {
			t.Fatalf("%q printed no %q:\n%s", words, want, out)
		}
		return string(out)
	}
	t.Cleanup(func() {
		use("", "stop")
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return use
}

func TestARunIsPlayedFromOutside(t *testing.T) {
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		use := relayed(t, s)
		use("conversation 1, request 1: "+cli.Kind, "start", "muster run 'Add a file'")
		use("r1.md", "show", "1")
		if len(use("", "system", "1")) < 100 {
			t.Error("there is no system prompt")
		}
		use("not a JSON object", "call", "1", "Write", "{")
		write := map[string][]string{
			"claude": {"Write", `{"file_path": "a.txt", "content": "Hello\n"}`},
			"codex":  {"apply_patch", "*** Begin Patch\n*** Add File: a.txt\n+Hello\n*** End Patch\n"},
			"pi":     {"write", `{"path": "a.txt", "content": "Hello\n"}`},
		}[cli.Kind]
		use("request 2", "call", "1", write[0], write[1])
		use("request 3", "sh", "1", "git add a.txt")
		use("1 file changed", "sh", "1", "git commit -m Add")
		if out := use("is committed", "sh", "1", sandbox.Binary()+" finish --status done --summary Added"); strings.Contains(out, "1 file changed") {
			t.Errorf("an old result is shown again:\n%s", out)
		}
		use("exit status 0", "say", "1", "Done")
		use("not waiting", "say", "1", "Done")
		use("Hello", "run", "git show muster/t1:a.txt")
	})
}

func TestConversationsAreAnsweredInAnyOrder(t *testing.T) {
	clis.Claude.Require(t)
	use := relayed(t, sandbox.New(t, sandbox.WithCLI(clis.Claude)))
	use("exit status 0", "run", "muster agent start a --kind claude && muster agent start b --kind claude")
	use("First", "start", "muster agent prompt a First --wait")
	use("exit status 0", "run", "muster agent prompt b Second")
	testkit.Eventually(t, "the second request", func() bool { return strings.Contains(use("", "show", "2"), "Second") })
	use("still waiting: conversation 1", "sh", "2", "echo hello")
	use("still waiting: conversation 2", "say", "1", "Done")
	use("exit status 0", "run", "muster agent wait a && muster agent prompt a Third")
	testkit.Eventually(t, "the first to go on", func() bool { return strings.Contains(use("", "show", "1"), "Third") })
}

func TestAProjectIsCopiedAndGivenVariables(t *testing.T) {
	s, original := sandbox.New(t), sandbox.New(t)
	original.Git("worktree", "add", "../linked")
	if err := copyRepository(s.World, original.Root+"/linked"); err == nil {
		t.Error("a linked worktree was copied")
	}
	if err := setVariables(s.World, []string{"HOME=/"}); err == nil {
		t.Error("HOME was replaced")
	}
	if err := copyRepository(s.World, original.Repo); err != nil {
		t.Fatal(err)
	}
	if err := setVariables(s.World, []string{"PATH=/prepared/bin:$PATH"}); err != nil {
		t.Fatal(err)
	}
	use := relayed(t, s)
	use("/prepared/bin:"+s.Bin, "run", "sh -lc 'echo $PATH'")
	if out := use("linked", "run", "git branch; git worktree list"); strings.Contains(out, original.Root) {
		t.Errorf("the copy knows the original's worktrees:\n%s", out)
	}
}
