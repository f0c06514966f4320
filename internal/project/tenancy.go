package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"muster/fault"
)

// lockBound is how long a new server waits for the last one to finish leaving.
const lockBound = 20 * time.Second

// Tenancy is one server's hold on a project. It follows the files, not their
// paths, and so can tell a repository that was moved from one that was replaced.
type Tenancy struct {
	project Project
	// state is the folder, and the lock too: a lock file could be deleted from under it.
	state *os.File
}

// PIDFile holds the process id of the project's server, or of its last.
func (p Project) PIDFile() string { return filepath.Join(p.State, "server.pid") }

// Occupy makes this process the settled project's server. It returns nil if another is, and answers.
func (p Project) Occupy(ctx context.Context) (*Tenancy, error) {
	began := time.Now()
	for nudge := sync.OnceFunc(p.nudge); time.Since(began) < lockBound; time.Sleep(lockRetry) {
		state, err := p.lock()
		if err == nil {
			_ = os.WriteFile(p.PIDFile(), []byte(strconv.Itoa(os.Getpid())), 0o600) // only messages need it
			_ = makePrivate(filepath.Dir(p.Data()))                                 // panes need no worktrees, and doctor reports it
			return &Tenancy{p, state}, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, err
		}
		if conn, err := Dial(ctx, p.Socket()); err == nil {
			return nil, conn.Close()
		}
		nudge()
	}
	return nil, p.Unreachable()
}

func (p Project) lock() (*os.File, error) {
	state, err := os.Open(p.State)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(state.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, state.Close())
	}
	return state, nil
}

// Occupied reports whether a server has the project, answering or not.
func (p Project) Occupied() bool {
	state, err := p.lock()
	if err == nil {
		state.Close()
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}

// nudge has the server look to its socket, whose removal macOS does not report.
func (p Project) nudge() { _ = os.Chtimes(p.PIDFile(), time.Time{}, time.Now()) }

// Unreachable is the error for a server that has the project and does not answer.
func (p Project) Unreachable() error {
	pid, _ := os.ReadFile(p.PIDFile())
	return fault.New(StartFailed, "a server (pid %s) has this project, and does not answer on %s", pid, p.Socket()).
		WithHint("%s may say why; end it with `kill -9 %s`, and the next command starts another", p.Log(), pid)
}

// Close lets the next server in.
func (t *Tenancy) Close() error { return t.state.Close() }

// InPlace reports whether the project is still where the server found it.
func (t *Tenancy) InPlace() bool { return t.holds(t.project) }

func (t *Tenancy) holds(p Project) bool {
	held, err := t.state.Stat()
	there, thereErr := os.Stat(p.State)
	return err == nil && thereErr == nil && os.SameFile(held, there)
}

// Whereabouts returns the project as it is now, or an error if it was deleted.
// It changes the working directory for a moment, as nothing else names an open folder on every system.
func (t *Tenancy) Whereabouts() (Project, error) {
	if t.InPlace() {
		return t.project, nil
	}
	if err := t.state.Chdir(); err != nil {
		return t.project, err
	}
	state, err := syscall.Getwd()
	if err := errors.Join(err, os.Chdir("/")); err == nil && t.project.GitDir != "" {
		if moved := At(filepath.Dir(state), t.project.env); t.holds(moved) {
			return moved, nil
		}
	}
	return t.project, fmt.Errorf("%s was deleted", t.project.State)
}
