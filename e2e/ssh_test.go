package e2e

import (
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/remote"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/tmux"
	"muster/worktree"
)

func TestHostRunsWorkThere(t *testing.T) {
	t.Parallel()
	near, far, _ := twoMachines(t)
	host := "--host=box:../repo" // relative to the home there
	if near.JSON(host, "status").OK().Field("server.running") != "false" {
		t.Error("status started a server")
	}

	near.Write("task.md", "Greet"+sandbox.Script("", "write hello.txt Hello", "commit Greet", "finish done Greeted"))
	near.JSON(host, "run", "--file", "task.md").OK()
	if got := near.JSON(host, "collect", "r1").OK().Field("run.summary"); got != "Greeted" {
		t.Errorf("the summary is %q", got)
	}
	near.JSON(host, "land", "t1").OK()
	if far.Read("hello.txt") != "Hello\n" || near.Exists("hello.txt") || near.Exists(".git/muster") {
		t.Error("the work did not land on the far machine alone")
	}

	far.Write("plans/next.md", "- [ ] From the far plan\n")
	if got := near.JSON("--host", "box:~/../repo/plans", "import", "next.md").OK().Field("tasks.0.title"); got != "From the far plan" {
		t.Errorf("imported %q", got)
	}

	near.JSON(host, "trust").OK()
	if !far.Exists(".git/muster/trusted") || near.Exists(".git/muster") {
		t.Error("trust was not given on the far machine alone")
	}
	if got := near.JSON("--host", "box", "ls").OK().Field("projects.0.dir"); got != far.Repo {
		t.Errorf("ls lists %q", got)
	}
	near.JSON(host, "skills", "show", "nothing").Exits(1).Fails("skill_not_found")
	near.JSON(host, "server", "stop").OK()
	if far.JSON("status").Field("server.running") != "false" {
		t.Error("the far server still runs")
	}
}

func TestHostKeepsSecretsHereAndTextAsText(t *testing.T) {
	t.Parallel()
	near, far, _ := twoMachines(t)
	const hostile = `a'b"; touch $HOME/pwned $(touch $HOME/pwned) ` + "`touch $HOME/pwned`: é"
	dir := far.In(hostile).Path(".")
	host := "--host=box:" + dir

	pane := near.JSON(host, "workspace", "create", "--", "sh", "-c", "env >env.txt; echo written").OK().Field("root_pane.pane_id")
	far.JSON("pane", "wait-output", pane, "--regex", "written").OK()
	if env := far.Read(dir + "/env.txt"); strings.Contains(env, "hunter2") || strings.Contains(env, near.Root) || !strings.Contains(env, "FAR_SETTING=from-profile") {
		t.Errorf("the pane does not have just the far user's environment:\n%s", env)
	}
	if got := near.JSON(host, "task", "add", hostile).OK().Field("task.title"); got != hostile {
		t.Errorf("the title became %q", got)
	}
	if got := near.JSON(host, "skills", "show", hostile).Fails("skill_not_found").Message; !strings.Contains(got, "$(touch $HOME/pwned)") {
		t.Errorf("the argument became %q", got)
	}
	if far.Exists(far.Dir + "/pwned") {
		t.Error("text ran as a command")
	}
}

func TestHostOutlivesADroppedLink(t *testing.T) {
	t.Parallel()
	near, far, cable := twoMachines(t)
	host, gate := "--host=box:"+far.Repo, far.Root+"/go-on"
	run := near.Start(host, "--json", "run", "Wait"+sandbox.Script("",
		"sh until [ -e "+gate+" ]; do sleep 0.1; done", "write a.txt a", "commit Add", "finish done Waited"))
	near.Eventually("the first progress", func() bool { return strings.Contains(run.Output().Stderr, " t1 ") })

	cable.down.Store(true)
	cable.cut()
	near.Eventually("attempts to reconnect", func() bool { return cable.refused.Load() >= 2 })
	far.Write(gate, "")
	far.JSON("wait", "t1").OK()
	cable.down.Store(false)

	out := run.Wait().OK()
	if out.Field("runs.length") != "1" || out.Field("tasks.0.status") != "ready" ||
		strings.Count(out.Stderr, "ready on") != 1 || strings.Count(out.Stderr, "Reconnecting") != 1 {
		t.Errorf("want one run, and what happened meanwhile told once: %s", out)
	}
}

func TestHostNeverDoublesARequestWhoseAnswerWasLost(t *testing.T) {
	t.Parallel()
	near, far, cable := twoMachines(t)
	long := near.Write("long.md", strings.Repeat("word ", 12_000))
	unanswered := func(count func() string, args ...string) sandbox.Output {
		cable.deafAfter.Store(50_000)
		call := near.Start(append([]string{"--host=box:" + far.Repo, "--json"}, args...)...)
		far.Eventually("the request to be carried out", func() bool { return count() != "0" })
		cable.deafAfter.Store(0)
		cable.cut()
		out := call.Wait()
		if got := count(); got != "1" {
			t.Errorf("%s was carried out %s times", args[0], got)
		}
		return out
	}
	// One that the server knows again is sent again, and any other is left in doubt.
	unanswered(func() string { return far.JSON("task", "list").OK().Field("tasks.length") }, "task", "add", "Once", "--body-file", long).OK()
	unanswered(func() string { return far.JSON("prompt", "--list").OK().Field("prompts.length") }, "prompt", "--file", long).Fails(api.Disconnected)
}

func TestHostExplainsWhatIsWrong(t *testing.T) {
	t.Parallel()
	near, far, cable := twoMachines(t)
	refused := func(host string, code fault.Code, words string) {
		t.Helper()
		if failure := near.JSON("--host="+host, "task", "list").Fails(code); !strings.Contains(failure.Message+failure.Hint, words) {
			t.Errorf("%q is not in %+v", words, failure)
		}
	}
	for _, host := range []string{"", "-oProxyCommand=true", "box;true", "a b", ":dir"} {
		refused(host, fault.Usage, "HOST[:DIR]")
	}
	refused("box:missing", remote.NoSuchFolder, far.Dir+"/missing")
	refused("box", worktree.NotARepository, "box:DIR")
	refused("locked", remote.Refused, "Permission denied")

	muster := far.Bin + "/muster"
	defer executable(t, muster, `exec `+sandbox.Binary()+` "$@"`)
	executable(t, muster, "echo; echo muster-relay 999 999; cat")
	refused("box", remote.Mismatch, "upgrade muster on this machine")
	executable(t, muster, sandbox.Binary()+` relay | { read -r _; read -r name link _; echo; echo "$name $link 0"; cat; }`)
	refused("box:"+far.Repo, remote.Mismatch, "upgrade muster on box")
	near.JSON("--host=box", "status").OK()
	executable(t, muster, "echo unknown command >&2; exit 2")
	refused("box", remote.Mismatch, "unknown command")
	far.Exec("rm", muster).OK()
	refused("box", remote.NoMuster, "install it there")

	cable.down.Store(true)
	refused("box", remote.Unreachable, "ssh box")
	if near.Exists(".git/muster") {
		t.Error("a command fell back to this machine")
	}
}

func TestHostSessionOutlivesADroppedLink(t *testing.T) {
	t.Parallel()
	near, far, cable := twoMachines(t)
	pane := newShellPane(far)
	far.JSON("pane", "send-text", pane, "echo before$((6*7))\n").OK()
	session := tmux.Start(t, near, 120, 30, "muster --host box:"+far.Repo+" attach "+pane)
	session.Await("before42")

	cable.down.Store(true)
	cable.cut()
	near.Eventually("an attempt to reconnect", func() bool { return cable.refused.Load() > 0 })
	far.JSON("pane", "send-text", pane, "echo during$((6*7))\n").OK()
	cable.down.Store(false)
	session.Await("before42", "during42")
	session.Line("touch typed-there")
	far.Eventually("the typed command", func() bool { return far.Exists("typed-there") })
	session.Press("C-b", "d")
	session.AwaitGone("during42")
}

func TestHostSetsUpAProjectFromAFileHere(t *testing.T) {
	t.Parallel()
	near, far, _ := twoMachines(t)
	host := "--host=box:" + far.Repo
	near.JSON(host, "init", "--adopt", "--file", near.Write(near.Root+"/brief.md", "A brief written here\n")).OK()
	near.JSON(host, "config", "set", "parallel", "7").OK()
	if !strings.Contains(far.Read(".muster/board/BRIEF.md"), "written here") || !strings.Contains(far.Read(".muster/config.toml"), "parallel = 7") || near.Exists(".muster") {
		t.Error("the project was not set up on the far machine alone")
	}
	near.JSON(host, "history").OK()
	near.JSON(host, "role", "list").OK()
}
