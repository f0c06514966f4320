package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"muster/internal/testkit/sandbox"
)

// wantNoFile requires that nothing in the sandbox has a name which starts so.
func wantNoFile(t *testing.T, s *sandbox.Sandbox, prefix string) {
	t.Helper()
	_ = filepath.WalkDir(s.Root, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasPrefix(filepath.Base(path), prefix) {
			t.Errorf("%s was made", path)
		}
		return nil
	})
}

func TestTitlesBranchesAndAgentOutputStayText(t *testing.T) {
	t.Parallel()
	const (
		syntax   = "--output=x' \" ; $(touch $MARKS/pwned1) `touch $MARKS/pwned2` ../../pwned3"
		controls = "\x1b]0;title\x07\x1b[2J\u009b2J"
		branch   = "$(touch${IFS}pwned4);'`touch${IFS}pwned5`"
	)
	s := sandbox.New(t, sandbox.WithSettings(`check = 'cat ~/words'`+"\n"+`notify = 'printf %s "$MUSTER_MESSAGE" >>~/notified'`))
	s.Write(s.Dir+"/words", syntax+controls)
	s.Git("switch", "-c", branch)
	seen := s.Muster("run", "--", syntax+sandbox.Script("",
		`sh cp ~/words "./-$(tr -d / <~/words)"; cat ~/words`, "commit Work",
		`sh muster finish --status done --summary "$(cat ~/words)" --body-file ~/words`)).OK()
	s.Write(".muster/board/tasks/t2.md", "# "+controls+syntax+"\n"+sandbox.Script("", `sh muster finish --status question --summary "$(cat ~/words)"`))
	s.Eventually("the task is read", func() bool { return s.JSON("task", "show", "t2").Status == 0 })
	printed := seen.Stdout + seen.Stderr
	for _, command := range []string{
		"run --task t2", "diff t1 --stat", "task list", "task show t1", "task show t2", "collect t1", "history", "logs", "report", "questions",
		"status", "ls", "agent list", "agent read t1", "workspace list", "land t1",
	} {
		for _, form := range []string{"", "--json "} {
			out := s.Muster(strings.Fields(form + command)...)
			if printed += out.Stdout + out.Stderr; out.Status == 2 {
				t.Errorf("%s was not understood: %s", command, out)
			}
		}
	}
	s.Eventually("the notification has the agent's words", func() bool {
		return strings.Contains(s.Exec("cat", s.Dir+"/notified").Stdout, "$(touch $MARKS/pwned1)")
	})
	printed += s.Read(s.Dir + "/notified")
	if at := strings.IndexFunc(printed, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }); at >= 0 {
		t.Errorf("a control character was printed: %q", printed[max(0, at-200):at+1])
	}
	wantText(t, "the merge", s.Git("log", "-1", "--format=%s", branch), "$(touch $MARKS/pwned1)")
	wantNoFile(t, s, "pwned")
}

func TestNamesBecomeNeitherGitOptionsNorPaths(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	option, outside := "--output="+s.Mark("escaped"), s.In(s.Root+"/outside")
	s.JSON("task", "add", "Innocent").OK()
	s.Write(".muster/board/tasks/t2.md", "---\nstatus: ready\nbranch: "+option+"\nbase: "+option+"\nstart: "+option+"\n---\n# Edited by hand\n")
	s.JSON("server", "stop").OK()
	for _, args := range [][]string{
		{"run", "Greet", "--base=" + option}, {"diff", "t2"}, {"land", "t2"}, {"retry", "t2", "--wait", "--message", "Again"},
		{"workspace", "create", "--worktree", "../../escaped"}, {"agent", "start", "../escaped"},
		{"task", "show", "../../../README"}, {"discard", "../repo"}, {"role", "show", "../../README"},
	} {
		if out := s.JSON(args...); out.Status == 0 || strings.Contains(out.Stderr, `"internal"`) {
			t.Errorf("%q gave %s", args, out)
		}
	}
	wantNoFile(t, s, "escaped")

	// An agent leaves a link where its next briefing goes.
	_, linked := soleRun(t, s.JSON("run", "Link"+sandbox.Script("", "sh rm -r .muster/brief; ln -s "+outside.Path(".")+" .muster/brief", "exit 1")).Exits(1))
	wantText(t, "the refusal", s.JSON("retry", linked.ID, "--wait", "--message", "Again").Exits(1).Field("run.detail"), ".muster/brief")
	if written := outside.Exec("ls", "-A").Stdout; written != "" {
		t.Errorf("muster wrote %s outside the worktree", written)
	}
}

func TestNoEnvironmentValueIsStored(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t-0f-the-caller"
	s := sandbox.New(t, sandbox.WithEnv("SERVICE="+secret), sandbox.WithSettings(`
setup = 'echo "setup has $SERVICE"; test ! -e ~/no-setup'
check = 'env; exit 127'
notify = 'echo "notify has $SERVICE"; false'
agents.blabs.command = ['sh', '-c', 'echo "bad key $SERVICE"; exit 1']`))
	s.JSON("run", "Fail the check").Exits(1)
	s.JSON("run", "--agent", "blabs", "Fail to start").Exits(1)
	s.Write(s.Dir+"/no-setup", "")
	s.JSON("run", "Fail the setup").Exits(1)
	for id, want := range map[string]string{"t1": "SERVICE=${SERVICE}", "t2": "bad key ${SERVICE}", "t3": "setup has ${SERVICE}"} {
		wantText(t, "the record of "+id, s.JSON("task", "show", id).Stdout, want)
	}
	s.Eventually("the notifier has failed", func() bool { return strings.Contains(s.Muster("logs").Stdout, "notify has ${SERVICE}") })
	s.JSON("server", "restart").OK()
	s.JSON("task", "list").OK()
	// A file that vanishes meanwhile is an error to grep, so only what it lists counts.
	if found := s.Exec("grep", "-rl", "--devices=skip", secret, s.Root).Stdout; found != "" {
		t.Errorf("it is in %s", found)
	}
	wantText(t, "the files with the mask", s.Exec("grep", "-rlF", "--devices=skip", "${SERVICE}", s.Root).Stdout, "muster.db")
	if strings.Contains(s.Git("log", "--all", "--patch"), secret) {
		t.Error("it is in a commit")
	}
}

func TestOnlyTheUserCanReachSocketsAndState(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.Exec("sh", "-c", "umask 0; mkdir .git/muster; muster run Greet").OK()
	run, runtime := s.JSON("collect", "t1").Field("run.worktree"), filepath.Dir(serverOf(s).Socket)
	for _, path := range []string{
		filepath.Dir(runtime), runtime, runtime + "/server.sock", runtime + "/keeper.sock",
		s.Path(".git/muster"), s.Path(".git/muster/server.log"), s.Path(".git/muster-identity"),
		filepath.Dir(filepath.Dir(run)), run + "/.muster/brief/r1.md", s.Getenv("XDG_CACHE_HOME") + "/muster",
	} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}

	s.JSON("server", "stop").OK()
	s.Exec("mkdir", "-m", "777", filepath.Dir(runtime)).OK()
	s.JSON("task", "list").Fails("unsafe_directory")
	wantDiagnosis(t, s.JSON("doctor").Exits(1), "unsafe_directory", "chmod 700")
}

func TestCloneRunsAndSpendsNothingUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	for _, files := range []map[string]string{
		{".muster/config.toml": "notify = 'touch $MARKS/pwned'"},
		{".muster/config.toml": "[budget]\ndaily = 9000"},
		{".muster/config.toml": "[seats.coder]\nmodel = 'dearest'"},
		{".muster/roles/feature.md": "---\ntier: high\ninterval: 1s\n---\nGo on for ever.\n"},
	} {
		s := sandbox.New(t, sandbox.WithFiles(files))
		for _, command := range []string{"run Greet", "fleet start --land ask", "agent start mine"} {
			s.JSON(strings.Fields(command)...).Fails("untrusted")
		}
		newShellPane(s)
		wantNoFile(t, s, "pwned")
		s.Muster("trust").OK()
		s.JSON("run", "--dry-run", "Greet").OK()
		s.Git("clone", "-q", ".", s.Root+"/clone")
		s.In(s.Root+"/clone").JSON("run", "Greet").Fails("untrusted")
	}
}
