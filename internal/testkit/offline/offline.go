// Package offline moves a program into a network namespace that has only
// loopback, so that nothing it starts can reach another host.
package offline

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

const (
	// stageVariable tells a copy of the program how far the move has come.
	stageVariable = "MUSTER_TEST_OFFLINE"
	stageEntered  = "entered"
	stageReady    = "ready"

	// refused is the exit status of a copy that could not bring loopback up.
	refused = 213
)

// Inside reports whether this process is a copy that Run started.
func Inside() bool { return os.Getenv(stageVariable) != "" }

// Run starts the program again in a new namespace, where this same call runs
// main, and returns its exit status. Where no namespace can be made, it says
// so and runs main here.
func Run(main func() int) int {
	switch os.Getenv(stageVariable) {
	case stageReady:
		return main()
	case stageEntered:
		fmt.Fprintln(os.Stderr, "offline:", settle())
		return refused
	}
	status, err := runCopy()
	if err != nil {
		fmt.Fprintln(os.Stderr, "offline: running on the host's network:", err)
		return main()
	}
	return status
}

func runCopy() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), stageVariable+"="+stageEntered)
	if cmd.SysProcAttr, err = namespace(); err != nil {
		return 0, err
	}
	runtime.LockOSThread() // the copy dies with the thread that started it
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP)
	defer close(signals)
	defer signal.Stop(signals)
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may just have ended
		}
	}()
	_ = cmd.Wait() // the status says it all
	switch status := cmd.ProcessState.ExitCode(); status {
	case refused:
		return 0, errors.New("the namespace has no loopback")
	case -1:
		return 1, nil
	default:
		return status, nil
	}
}
