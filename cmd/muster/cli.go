package main

import (
	"context"
	"io"
	"net"
	"os"
	"slices"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/project"
	"muster/internal/remote"
	"muster/worktree"
)

// cli is one invocation.
type cli struct {
	dir      string
	env      environ.Env
	out, err io.Writer
	json     bool
	// parsed is set once the arguments have been accepted, after which no error is a usage error by default.
	parsed bool
	// host is the --host flag. With one, link leads there, and dir is a folder there.
	host string
	link *remote.Link
}

func newCLI() *cli {
	dir, _ := os.Getwd() // a deleted folder is in no repository
	args := os.Args
	if dash := slices.Index(args, "--"); dash >= 0 {
		args = args[:dash]
	}
	// Looked for here so that an error in the flags before it is JSON too.
	return &cli{dir: dir, env: os.Environ(), out: os.Stdout, err: os.Stderr, json: slices.Contains(args, "--json")}
}

// project is the one on this machine. Under --host a repository here at the same path is a stranger.
func (c *cli) project() project.Project {
	if c.link != nil {
		return project.At("", c.env)
	}
	return project.Find(c.dir, c.env)
}

// client reaches the server of the working directory, and starts it if need be.
func (c *cli) client() *api.Client { return c.clientAt(c.dir) }

// clientAt is client for another folder of the same machine, such as an api.Project's.
func (c *cli) clientAt(dir string) *api.Client {
	// A run's agent is one on every server, and not only on the one that has its pane.
	inRun := c.env.Get("MUSTER_RUN") != ""
	if c.link != nil {
		client := c.link.Client(dir)
		client.Caller.Agent = inRun
		return client
	}
	p := project.Find(dir, c.env)
	client := &api.Client{Dial: p.Connect, Caller: api.Caller{Dir: dir, Env: c.env, PID: os.Getpid(), Agent: inRun}}
	if p.Confined() {
		client.Caller.Env = c.env.With(environ.ConfinedVariable + "=1")
	}
	if place, inside := detect.Inside(c.env.Get); inside && place.Socket == p.Socket() {
		client.Caller.Pane = place.PaneID
	}
	return client
}

// repoClient is client, for work that needs a repository.
func (c *cli) repoClient() (*api.Client, error) {
	if c.link != nil {
		return c.client(), c.link.Repository()
	}
	_, err := worktree.Locate(c.dir)
	return c.client(), err
}

// inRepo makes one call that needs a repository.
func inRepo[Req, Res any](ctx context.Context, c *cli, op api.Op[Req, Res], req Req) (none Res, _ error) {
	client, err := c.repoClient()
	if err != nil {
		return none, err
	}
	return op.Call(ctx, client, req)
}

// paneClient prefers the server of the pane that muster runs in.
func (c *cli) paneClient() *api.Client {
	client := c.client()
	if place, inside := detect.Inside(c.env.Get); inside && client.Caller.Pane == "" {
		client.Dial, client.Caller.Pane = redialSocket(place.Socket), place.PaneID
	} else if socket := c.env.Get("MUSTER_SOCKET"); !inside && socket != "" {
		client.Dial = dialSocket(socket)
	}
	return client
}

// runningClient is paneClient, but starts nothing.
func (c *cli) runningClient() *api.Client {
	if c.link != nil {
		client := c.link.RunningClient(c.dir)
		client.Caller = c.client().Caller
		return client
	}
	client := c.paneClient()
	if socket := c.env.Get("MUSTER_SOCKET"); socket != "" {
		client.Dial = dialSocket(socket)
	} else {
		client.Dial = c.project().Reach
	}
	return client
}

func dialSocket(path string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return project.Dial(ctx, path) }
}

// redialSocket waits out the gap between a pane's server and the one that its keeper starts next.
func redialSocket(path string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return project.Redial(ctx, path) }
}
