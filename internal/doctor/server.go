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
	switch {
	case fault.Is(err, project.NotRunning):
		if err := writable(filepath.Dir(socket)); err != nil {
			v.flag("socket", Failure, fault.New(project.StartFailed, "%s cannot be made: %w", socket, err).WithHint("set XDG_RUNTIME_DIR to a folder of your own"))
			return
		}
		v.pass("socket", "no server is running; one starts when needed, at %s", socket)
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
	data := v.project.Data()
	var stat unix.Statfs_t
	err := writable(data)
	if err == nil {
		err = unix.Statfs(nearestFolder(data), &stat)
	}
	if err != nil {
		v.flag("disk", Failure, fault.New(worktree.GitFailed, "worktrees cannot be made in %s: %w", data, err).WithHint("set XDG_DATA_HOME to a folder of your own"))
		return
	}
	free := stat.Bavail * uint64(stat.Bsize)
	low := fault.New(worktree.DiskFull, "only %d MiB are free for worktrees, in %s", free>>20, data).WithHint("free some space; `muster discard TASK` removes a worktree")
	switch {
	case free < fullDisk:
		v.flag("disk", Failure, low)
	case free < lowDisk:
		v.flag("disk", Warning, low)
	default:
		v.pass("disk", "%d GiB free for worktrees, in %s", free>>30, data)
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
