// Command playground runs a command, or a shell, in a throwaway repository with
// a fresh build of muster, the real agent CLIs and the mock model. Nothing in
// it has a key or, on Linux, a network.
//
//	go run ./internal/testkit/playground [FLAG…] [-- COMMAND…]
//
// With -relay FILE it runs no command. It writes the program FILE, with which
// someone outside runs commands in it and gives the model's replies.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

var (
	untrusting = flag.Bool("untrusting", false, "the CLIs have not been told to trust the repository")
	postmortem = flag.Bool("postmortem", false, "at the end, print the server's log, every pane and what the model saw")
	repo       = flag.String("repo", "", "work on a copy of this `repository`, ignored files included")
	relay      = flag.String("relay", "", "write a program to this `file` that drives the playground and plays the model, and wait for it")
	variables  []string
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == asClient {
		os.Exit(client(os.Args[2], os.Args[3:]))
	}
	flag.Func("env", "set `NAME=VALUE` inside, where $NAME is the playground's own value; may be repeated", func(pair string) error {
		variables = append(variables, pair)
		return nil
	})
	flag.Parse()
	if *relay != "" && flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "playground: -relay takes no command; give it to the program that it writes")
		os.Exit(2)
	}
	os.Exit(sandbox.Run(func() int {
		err := play(flag.Args())
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && err.Error() == exit.Error() {
			return exit.ExitCode()
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "playground:", err)
			return 1
		}
		return 0
	}))
}

func play(command []string) (err error) {
	world, err := sandbox.NewWorld()
	if err != nil {
		return err
	}
	defer func() {
		if *postmortem {
			fmt.Fprint(os.Stderr, world.Postmortem())
		}
		err = errors.Join(err, world.Close())
	}()
	// The variables come first, so that none can replace those that point a CLI at the mock model.
	if err := errors.Join(setVariables(world, variables), copyRepository(world, *repo)); err != nil {
		return err
	}
	fake, err := testkit.FakeProgram()
	err = errors.Join(err, world.Link("fake", fake))
	for _, cli := range clis.All() {
		err = errors.Join(err, world.AddCLI(cli, !*untrusting))
	}
	err = errors.Join(err, world.AddSettings("[agents.pi1]\ncommand = ['pi1']\nlike = 'pi'"))
	if err != nil {
		return err
	}
	if *relay != "" {
		return serveRelay(world, *relay)
	}
	if len(command) == 0 {
		fmt.Fprintln(os.Stderr, "muster, claude, codex, pi, pi1 and fake are on PATH. All is removed when this shell exits.")
		command = []string{"sh", "-i"}
	}
	cmd := world.Command(world.Repo, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr

	// The terminal gives Ctrl-C to the command too. This process stays to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
	ended, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ended, func() { _ = cmd.Process.Signal(syscall.SIGHUP) })()
	return cmd.Wait()
}
