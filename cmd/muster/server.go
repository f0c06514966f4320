package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/internal/server"
	"muster/panes/process"
)

type serverResult struct {
	Server api.Server `json:"server"`
}

func (c *cli) serverCommand() *cobra.Command {
	running := func(r serverResult) { c.say("The server is running (pid %d).", r.Server.PID) }
	start := verb("start", "Start the server, and keep it running when it is idle", func(ctx context.Context, _ []string) error {
		started, err := api.ServerStart.Call(ctx, c.client(), api.None{})
		return show(c, serverResult{started}, err, running)
	})

	var force bool
	stop := verb("stop", "Stop the server and end every pane", func(ctx context.Context, _ []string) error {
		was, err := api.ServerStop.Call(ctx, c.runningClient(), api.StopRequest{Force: force})
		if fault.Is(err, project.NotRunning) && c.host == "" && c.project().Kept() {
			was, err = api.ServerStop.Call(ctx, c.client(), api.StopRequest{Force: force}) // only a server can end the panes
		}
		if fault.Is(err, project.NotRunning) {
			return show(c, serverResult{}, nil, func(serverResult) { c.say("No server is running.") })
		}
		awaitExit(was.PID)
		return show(c, serverResult{}, err, func(serverResult) { c.say("The server has stopped.") })
	})
	stop.Flags().BoolVar(&force, "force", false, "stop even while agents work; their runs can be retried")

	restart := verb("restart", "Replace the server with this binary's, keeping every pane", func(ctx context.Context, _ []string) error {
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		was, err := api.ServerRestart.Call(ctx, c.runningClient(), api.RestartRequest{Binary: binary})
		if err != nil && !fault.Is(err, project.NotRunning) {
			return err
		}
		awaitExit(was.PID)
		now, err := api.ServerStatus.Call(ctx, c.paneClient(), api.None{})
		return show(c, serverResult{now}, err, running)
	})
	return group("server", "Start, stop or restart the server", start, stop, restart, c.serveCommand())
}

// awaitExit gives a server that has said goodbye a moment to be gone.
func awaitExit(pid int) {
	for deadline := time.Now().Add(2 * time.Second); pid > 0 && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if !process.Alive(pid) {
			return
		}
	}
}

func (c *cli) serveCommand() *cobra.Command {
	var gitDir string
	cmd := verb("run", "Be the server", func(ctx context.Context, _ []string) error {
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
		defer stop()
		// Whoever started us reads standard output to its end: see project.Connect.
		ready := func() { _ = unix.Dup2(int(os.Stderr.Fd()), int(os.Stdout.Fd())) }
		if err := server.Run(ctx, project.At(gitDir, c.env), ready); err != nil {
			slog.Error("the server failed", "error", err)
			writeJSON(os.Stdout, fault.From(err))
			return statusFailed
		}
		return nil
	})
	cmd.Hidden = true
	cmd.Flags().StringVar(&gitDir, "git-dir", "", "the repository's common git directory")
	return cmd
}
