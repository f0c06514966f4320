package doctor

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/worktree"
)

const (
	serverBound = 5 * time.Second
	// Below these, a checkout and its build are unlikely to fit, or sure not to.
	lowDisk  = 2 << 30
	fullDisk = 100 << 20
)

func (v *visit) server(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, serverBound)
	defer cancel()
	socket := v.project.Socket()
	client := &api.Client{Dial: func(ctx context.Context) (net.Conn, error) { return project.Dial(ctx, socket) }}
	server, err := api.ServerStatus.Call(ctx, client, api.None{})
	switch unsafe := project.CheckRuntime(filepath.Dir(socket)); {
	case unsafe != nil:
		v.flag("socket", Failure, unsafe)
	case err != nil && v.project.Occupied():
		v.flag("socket", Failure, v.project.Unreachable())
	case fault.Is(err, project.NotRunning):
		if err := writable(filepath.Dir(socket)); err != nil {
			v.flag("socket", Failure, fault.New(project.StartFailed, "%s cannot be made: %w", socket, err).WithHint("set XDG_RUNTIME_DIR to a folder of your own"))
			return
		}
		v.pass("socket", "no server is running; one starts when needed, in %s", filepath.Dir(filepath.Dir(socket)))
	case err != nil:
		v.flag("socket", Failure, fault.New(api.Disconnected, "the server at %s does not answer: %w", socket, err).WithHint("read %s", v.project.Log()))
	case server.APIVersion != api.Version:
		v.flag("socket", Failure, fault.New(api.Incompatible, "the server (pid %d) is another version of muster", server.PID).
			WithHint("run `muster server restart`; it keeps every pane"))
	default:
		v.pass("socket", "the server (pid %d) answers at %s", server.PID, socket)
	}
}

func (v *visit) disk() {
	v.room("worktrees", v.project.Data(), "set XDG_DATA_HOME to a folder of your own")
	v.room("commits and records", v.project.State, "make the repository writable")
}

func (v *visit) room(what, dir, ifDenied string) {
	var stat unix.Statfs_t
	err := writable(dir)
	if err == nil {
		err = unix.Statfs(nearestFolder(dir), &stat)
	}
	if err != nil {
		v.flag("disk", Failure, fault.New(worktree.GitFailed, "%s cannot be made in %s: %w", what, dir, err).WithHint("%s", ifDenied))
		return
	}
	free := stat.Bavail * uint64(stat.Bsize)
	low := fault.New(fault.DiskFull, "only %d MiB are free for %s, in %s", free>>20, what, dir).WithHint("free some space; `muster discard TASK` removes a worktree")
	switch {
	case free < fullDisk:
		v.flag("disk", Failure, low)
	case free < lowDisk:
		v.flag("disk", Warning, low)
	default:
		v.pass("disk", "%d GiB free for %s, in %s", free>>30, what, dir)
	}
}

// writable says whether a folder is, or could be made, one that the user can write in.
func writable(dir string) error {
	return unix.Access(nearestFolder(dir)+"/.", unix.W_OK)
}

// nearestFolder is the longest part of a path that exists.
func nearestFolder(path string) string {
	for _, err := os.Lstat(path); err != nil && path != filepath.Dir(path); _, err = os.Lstat(path) {
		path = filepath.Dir(path)
	}
	return path
}
