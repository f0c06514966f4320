package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/internal/server"
	"muster/worktree"
)

// statusBound keeps `status` quick even if the server hangs.
const statusBound = 3 * time.Second

type status struct {
	Server     api.Server `json:"server"`
	Compatible bool       `json:"compatible"`
	// Inside says that this process runs in a pane of a live, compatible server.
	Inside bool          `json:"inside"`
	Place  *detect.Place `json:"place,omitempty"`
	Fleet  *api.Fleet    `json:"fleet,omitempty"`
	// Crashing tells of servers that died one after another.
	Crashing *fault.Error `json:"crashing,omitempty"`
}

type serverResult struct {
	Server api.Server `json:"server"`
}

func (c *cli) status(ctx context.Context) (s status) {
	ctx, cancel := context.WithTimeout(ctx, statusBound)
	defer cancel()
	client := c.runningClient()
	s.Server, _ = api.ServerStatus.Call(ctx, client, api.None{}) // any doubt means that there is none
	s.Compatible = s.Server.APIVersion == api.Version
	if place, inside := detect.Inside(c.env.Get); inside && s.Compatible {
		if _, err := api.PaneLayout.Call(ctx, client, api.ID{ID: place.PaneID}); err == nil {
			s.Inside, s.Place = true, &place
		}
	}
	return s
}

func (c *cli) crashing() *fault.Error {
	if c.host != "" {
		return nil
	}
	return c.project().Crashing()
}

// explained gives a crash loop as the cause of a server that cannot be reached.
func (c *cli) explained(failure *fault.Error) *fault.Error {
	if slices.Contains([]fault.Code{project.NotRunning, project.StartFailed, api.Disconnected}, failure.Code) {
		if loop := c.crashing(); loop != nil {
			loop.Message += " (" + failure.Message + ")"
			return loop
		}
	}
	return failure
}

func (c *cli) statusCommand() *cobra.Command {
	return verb("status", "Say whether a server is running here; starts nothing", func(ctx context.Context, _ []string) error {
		now := c.status(ctx)
		now.Fleet, now.Crashing = c.fleetNow(ctx, now), c.crashing()
		return show(c, now, nil, func(s status) {
			if s.Fleet != nil {
				defer c.printFleet(*s.Fleet)
			}
			if s.Crashing != nil {
				defer c.say("warning: %s\n  next: %s", s.Crashing.Message, s.Crashing.Hint)
			}
			if !s.Server.Running {
				c.say("server: not running\ninside: no")
				return
			}
			c.say("server: running (pid %d, keeper %d)\nsocket: %s", s.Server.PID, s.Server.KeeperPID, s.Server.Socket)
			if s.Compatible {
				c.say("compatible: yes")
			} else {
				c.say("compatible: no; run `muster server restart`")
			}
			if s.Inside {
				c.say("inside: yes (pane %s)", s.Place.PaneID)
			} else {
				c.say("inside: no")
			}
			c.say("panes: %d\nagents: %d", s.Server.Panes, s.Server.Agents)
		})
	})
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
		if !project.Alive(pid) {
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

func (c *cli) trustCommand() *cobra.Command {
	type result struct {
		Trusted    bool   `json:"trusted"`
		Repository string `json:"repository"`
	}
	var revoke bool
	cmd := verb("trust", "Let this repository's settings and board run commands", func(ctx context.Context, _ []string) error {
		if err := c.requirePerson(ctx, "trust a repository"); err != nil && !revoke {
			return err
		}
		gitDir, err := worktree.Locate(c.dir)
		if err != nil {
			return err
		}
		root := gitDir
		if filepath.Base(root) == ".git" {
			root = filepath.Dir(root)
		}
		return show(c, result{!revoke, root}, project.At(gitDir, c.env).SetTrusted(!revoke), func(r result) {
			if revoke {
				c.say("%s is no longer trusted.", r.Repository)
				return
			}
			c.say("%s is trusted: its settings and board may run commands, and muster vouches for it to codex and pi.\n"+
				"claude cannot be told so, and asks once by itself: start it in this folder and answer, or attach to its first run.", r.Repository)
		})
	})
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return cmd
}
