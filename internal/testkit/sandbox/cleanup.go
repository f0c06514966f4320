package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"muster/internal/testkit"
)

// lingering is how long a process may take to end once its server has stopped.
const lingering = 20 * time.Second

// Processes returns the live processes that were started in the world, known by their HOME.
func (w *World) Processes() []*process.Process {
	all, _ := process.Processes() // a process that ends meanwhile is no error here
	return slices.DeleteFunc(all, func(p *process.Process) bool {
		env, _ := p.Environ()
		return !slices.Contains(env, "HOME="+w.Dir)
	})
}

// serverDirs returns a directory for each server that there could be: one outside
// repositories, and one in each that muster has used. Others, such as an agent's
// own clones, may come and go at any moment.
func (w *World) serverDirs() []string {
	dirs := []string{w.Root}
	_ = filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error { // what cannot be read holds no server
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			if _, err := os.Stat(filepath.Join(path, "muster")); err == nil {
				dirs = append(dirs, filepath.Dir(path))
			}
			return fs.SkipDir
		}
		return nil
	})
	return dirs
}

// output runs muster for the sandbox's own purposes.
func (w *World) output(dir string, args ...string) ([]byte, error) {
	var out strings.Builder
	cmd := w.Command(dir, "muster", args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	err := runWithin(cmd, testkit.Patience)
	return []byte(out.String()), err
}

func runWithin(cmd *exec.Cmd, limit time.Duration) error {
	cmd.WaitDelay = lingering
	if err := cmd.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(limit, func() { _ = cmd.Process.Kill() }).Stop()
	return cmd.Wait()
}

// running returns the directories of the servers that are up. Asking starts none.
func (w *World) running() []string {
	if len(w.Processes()) == 0 && runtime.GOOS == "linux" {
		return nil
	}
	return slices.DeleteFunc(w.serverDirs(), func(dir string) bool {
		var status struct {
			Result struct{ Server struct{ Running bool } }
		}
		out, _ := w.output(dir, "status", "--json")
		return json.Unmarshal(out, &status) == nil && !status.Result.Server.Running
	})
}

func (w *World) stopServers() (err error) {
	for _, dir := range w.running() {
		if out, failed := w.output(dir, "server", "stop", "--force"); failed != nil {
			err = errors.Join(err, fmt.Errorf("stopping the server in %s: %w\n%s", dir, failed, out))
		}
	}
	return err
}

// reap kills and names the processes that are left after the grace period.
func (w *World) reap(grace time.Duration) (err error) {
	var left []*process.Process
	testkit.Poll(grace, func() bool {
		left = w.Processes()
		return len(left) == 0
	})
	for _, p := range left {
		command, _ := p.Cmdline()
		err = errors.Join(err, fmt.Errorf("leaked process %d: %s", p.Pid, command), p.Kill())
	}
	return err
}

// Postmortem returns the servers' logs, every pane's screen, and what the model saw.
func (w *World) Postmortem() string {
	var report strings.Builder
	for _, dir := range w.serverDirs() {
		if log, err := os.ReadFile(filepath.Join(dir, ".git", "muster", "server.log")); err == nil {
			fmt.Fprintf(&report, "── server log of %s\n%s\n", dir, log)
		}
	}
	for _, dir := range w.running() {
		var list struct {
			Result struct {
				Panes []struct {
					ID string `json:"pane_id"`
				}
			}
		}
		if out, _ := w.output(dir, "pane", "list", "--json"); json.Unmarshal(out, &list) != nil {
			fmt.Fprintf(&report, "── pane list in %s\n%s\n", dir, out)
		}
		for _, pane := range list.Result.Panes {
			screen, _ := w.output(dir, "pane", "read", pane.ID)
			fmt.Fprintf(&report, "── pane %s\n%s\n", pane.ID, strings.TrimSpace(string(screen)))
			if evidence, err := w.output(dir, "agent", "explain", pane.ID); err == nil {
				fmt.Fprintf(&report, "── its agent: %s", evidence)
			}
		}
	}
	record := w.Model.Record()
	for _, prompt := range record.Prompts {
		fmt.Fprintf(&report, "── model was asked %.300q\n", prompt)
	}
	for _, r := range record.Results {
		fmt.Fprintf(&report, "── model called %s %q (failed: %v): %.300q\n", r.Tool, r.Input, r.Failed, r.Output)
	}
	return report.String()
}
