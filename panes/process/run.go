package process

import (
	"crypto/rand"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"muster/panes/internal/proc"
)

// gate holds a command back until a line arrives, so that it starts nothing
// before it is stamped and guarded. If this process dies first, it never runs.
var gate = []string{"/bin/sh", "-c", `read -r _ && exec "$@" </dev/null`, "sh"}

// RunTree runs a command from [exec.CommandContext], with no input, in a session of its own. Then it kills all that
// the command started, daemons too, but for muster's own. That is so even if this process dies first.
func RunTree(cmd *exec.Cmd) error { return run(cmd, rand.Text()) }

// RunSession is like [RunTree], but spares what has left the command's session.
func RunSession(cmd *exec.Cmd) error { return run(cmd, "") }

func run(cmd *exec.Cmd, mark string) error {
	if mark != "" {
		cmd.Env = proc.Marked(cmd.Environ(), mark)
	}
	cmd.Path, cmd.Args = gate[0], slices.Concat(gate, []string{cmd.Path}, cmd.Args[1:])
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	leader := cmd.Process.Pid
	defer guard(leader, mark)()
	defer proc.KillSession(leader) // such as `timeout`, which makes a group of its own
	if mark != "" {
		info, _ := proc.Stat(leader) // not reaped yet, so it is there
		proc.Stamp(leader, mark)
		defer proc.End(0, proc.Tree{Root: info.ID, Mark: mark})
	}
	_, _ = io.WriteString(input, "\n") // if it has been killed, Wait says so
	return cmd.Wait()
}

// guard kills a session, and what has the mark, if this process dies before it calls dismiss.
// A check that outlived its server would have no bound, and share a folder with the next.
func guard(leader int, mark string) (dismiss func()) {
	script := `read -r _; kill -s KILL -- "-$0"; pkill -KILL -s "$0"`
	if mark != "" {
		script += "; " + proc.KillStamped(mark)
	}
	watcher := exec.Command("/bin/sh", "-c", script, strconv.Itoa(leader))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := watcher.StdinPipe(); err != nil || watcher.Start() != nil {
		return func() {} // the command is still bounded while this process lives
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait() // it was killed
	}
}
