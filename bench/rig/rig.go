// Package rig is what the benchmark programs share: a fresh user with a release
// build of muster, a terminal to attach from, the cost of processes, and tables.
// It reads /proc, so it measures only on Linux.
package rig

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/internal/testkit"
	"muster/internal/testkit/offline"
	"muster/internal/testkit/sandbox"
)

// Patience bounds each command and wait.
var Patience = flag.Duration("patience", testkit.Patience, "give up on a command or a wait after this long")

// open holds each Stage that an interrupt must close.
var open sync.Map

// Main parses the flags, builds muster without cgo, and runs measure with only a loopback network.
func Main(measure func() error) {
	flag.Parse()
	if runtime.GOOS != "linux" {
		os.Exit(status(errors.New("only Linux can be measured")))
	}
	os.Exit(buildAndRun(measure))
}

func buildAndRun(measure func() error) int {
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		return status(err)
	}
	if *profileDir != "" && !offline.Inside() {
		overlay, err := buildInProfiler()
		if err != nil {
			return status(err)
		}
		defer os.Remove(overlay)
	}
	return sandbox.Run(func() int {
		interrupted, finished := make(chan os.Signal, 1), make(chan error, 1)
		signal.Notify(interrupted, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		go func() { finished <- measure() }()
		select {
		case err := <-finished:
			return status(err)
		case <-interrupted:
			err := errors.New("interrupted")
			for stage := range open.Range {
				err = errors.Join(err, stage.(*Stage).Close())
			}
			return status(err)
		}
	})
}

func status(err error) int {
	if err == nil {
		return 0
	}
	Note("%v", err)
	return 1
}

// Note tells of progress, apart from the report.
func Note(format string, args ...any) { fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...) }

// Stage is a fresh user with a repository, and sockets of their own.
type Stage struct {
	*sandbox.World
	// Program is the executable whose processes are counted. It starts as muster.
	Program string

	name     string
	mu       sync.Mutex
	cleanups []func() error
	close    func() error
}

// NewStage makes a stage. Its profiles take the name.
func NewStage(name string) (*Stage, error) {
	world, err := sandbox.NewWorld()
	if err != nil {
		return nil, err
	}
	s := &Stage{World: world, Program: sandbox.Binary(), name: name}
	s.close = sync.OnceValue(func() error {
		defer open.Delete(s)
		err := s.saveProfiles()
		s.mu.Lock()
		defer s.mu.Unlock()
		for i := range s.cleanups {
			err = errors.Join(err, s.cleanups[len(s.cleanups)-1-i]())
		}
		return errors.Join(err, world.Close())
	})
	open.Store(s, nil)
	return s, nil
}

// OnClose adds a cleanup. The last to be added runs first.
func (s *Stage) OnClose(cleanup func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Close ends all that runs on the stage, and removes it.
func (s *Stage) Close() error { return s.close() }

// Cmd prepares Program to run in the repository.
func (s *Stage) Cmd(args ...string) *exec.Cmd { return s.Command(s.Repo, s.Program, args...) }

// Run runs Program, which must succeed, and returns its output.
func (s *Stage) Run(args ...string) (string, error) { return Output(s.Cmd(args...)) }

// Do is Run, for when the output is not needed.
func (s *Stage) Do(args ...string) error {
	_, err := s.Run(args...)
	return err
}

// Output runs a command, which must succeed within Patience.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	err := cmd.Start()
	if err == nil {
		defer time.AfterFunc(*Patience, func() { _ = cmd.Process.Kill() }).Stop()
		err = cmd.Wait()
	}
	if err != nil {
		return "", fmt.Errorf("%.200s: %w: %.500s%.500s", strings.Join(cmd.Args, " "), err, &stderr, &stdout)
	}
	return stdout.String(), nil
}
