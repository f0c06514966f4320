package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/testkit/sandbox"
)

// smallDisk clones the repository onto a tmpfs, with its worktrees, in a mount
// namespace of its own. It returns a function that runs a program in that clone.
func smallDisk(t *testing.T, s *sandbox.Sandbox) func(argv ...string) sandbox.Output {
	t.Helper()
	for _, name := range []string{"unshare", "nsenter", "mount"} {
		path, err := exec.LookPath(name)
		if err != nil || s.Link(name, path) != nil {
			t.Skipf("a small disk needs %s", name)
		}
	}
	disk := s.In(s.Root + "/disk").Path(".")
	holder := s.StartCmd(s.Cmd("unshare", "--map-root-user", "--mount", "sh", "-ec", `mount -t tmpfs -o size=8m small "$0"; echo $$; exec sleep 3600`, disk))
	s.Eventually("the disk is mounted", func() bool { return holder.Exited() || strings.HasSuffix(holder.Output().Stdout, "\n") })
	if holder.Exited() {
		t.Skipf("no mount namespace can be made here: %s", holder.Output())
	}
	inside := func(argv ...string) sandbox.Output {
		return s.Exec("nsenter", append([]string{
			"--target", strings.TrimSpace(holder.Output().Stdout), "--user", "--mount", "--preserve-credentials",
			"sh", "-ec", `mkdir -p "$0/repo"; cd "$0/repo"; XDG_DATA_HOME="$0/data" exec "$@"`, disk,
		}, argv...)...)
	}
	inside("git", "clone", "-q", s.Repo, ".").OK()
	t.Cleanup(func() { inside("muster", "server", "stop", "--force") })
	return inside
}

func TestFullDiskStopsWithItsCauseAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	there := smallDisk(t, s)
	muster := func(args ...string) sandbox.Output { return there(append([]string{"muster", "--json"}, args...)...) }
	fill := func() { there("sh", "-c", "cat /dev/zero >>../filler").Exits(1) }

	muster("run", "Greet").OK()
	muster("dispatch", "Go on"+sandbox.Script("", "write draft.txt Precious", "sh touch "+s.Mark("written"), untilFile(s, "go"), "commit Draft", "finish done Drafted")).OK()
	s.Eventually("the draft is written", func() bool { return s.Exists(s.Mark("written")) })
	fill()
	muster("task", "add", "More").Fails(fault.DiskFull)
	muster("run", "More").Fails(fault.DiskFull)
	wantDiagnosis(t, muster("doctor").Exits(1), fault.DiskFull, "free some space")
	out := muster("land", "t1").Exits(1)
	wantText(t, "the landing", out.Stdout+out.Stderr, "free some disk space")
	s.Write(s.Root+"/go", "")
	out = muster("wait", "t2").Exits(1)
	wantText(t, "the run that was under way", out.Stdout+out.Stderr, "free some disk space")

	there("rm", "../filler").OK()
	muster("retry", "t2", "--wait").OK()
	muster("land", "t1", "t2").OK()
	if got := there("cat", "draft.txt").OK().Stdout; got != "Precious\n" || muster("task", "list", "--all").Field("tasks.length") != "2" {
		t.Errorf("the draft is %q, or a task that was refused is on the board", got)
	}
	there("git", "fsck", "--strict").OK()

	muster("server", "stop").OK()
	fill()
	muster("run", "More").Fails(fault.DiskFull)
	there("rm", "../filler").OK()
	muster("run", "More").OK()
}
