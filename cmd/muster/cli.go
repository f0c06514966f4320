package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/environ"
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

// readText reads a file, or with "-" standard input, up to a limit in bytes.
func readText(path string, limit int) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", fault.New(fault.Usage, "%w", err).WithHint("name a file that exists, or - for standard input")
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return "", fault.New(fault.Usage, "%w", err).WithHint("name a text file")
	}
	if len(text) > limit {
		return "", fault.New(fault.TooLarge, "%s is over the limit of %d bytes (%d KiB)", path, limit, limit>>10).
			WithHint("put the long part in a file in the repository, and name that file")
	}
	return string(text), nil
}

// takes accepts exactly the arguments that a command's Use line names: NAME is
// required, [NAME] optional, and a last one with … may repeat.
func takes(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); strings.Contains(cmd.Use, "[-- ") && dash >= 0 {
		args = args[:dash]
	}
	use, _, _ := strings.Cut(cmd.Use, " [-- ")
	names := strings.Fields(use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "…"))
	}
	if len(args) > len(names) && !strings.Contains(use, "…") {
		return fmt.Errorf("unexpected argument %q; text with spaces needs quotes", args[len(names)])
	}
	return nil
}

// usageHint is the next step after arguments that could not be parsed.
func usageHint(cmd *cobra.Command, err error) string {
	hint := "see `" + cmd.CommandPath() + " --help`"
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown && strings.Contains(cmd.Use, "TEXT") {
		return "put -- before text that starts with a dash, or " + hint
	}
	return hint
}

func knownVerb(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf(`unknown command %q; the nearest is "%s"`, args[0], strings.Join(near[:min(len(near), 3)], `" or "`))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

// verb is a command that does something.
func verb(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: takes, RunE: func(cmd *cobra.Command, args []string) error {
		return run(cmd.Context(), args)
	}}
}
