package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// DefaultTimeout bounds a git command whose context has no deadline.
const DefaultTimeout = 10 * time.Minute

// stopGrace is how long git has to remove its lock files once told to stop.
const stopGrace = 2 * time.Second

// cleanupTimeout bounds work that goes on after its caller has given up.
const cleanupTimeout = 30 * time.Second

// maxStderr bounds what is kept of git's, and its hooks', complaints.
const maxStderr = 64 << 10

// Git runs git in one directory. It is a value: each With method returns a copy.
//
// Arguments are passed as given, so put text from users after "--" or
// "--end-of-options". Pathspecs keep their magic.
type Git struct {
	dir    string
	env    []string
	vars   []string
	config []string
	input  []byte
	held   *os.File // a lock that git keeps, should this process die first
}

// In returns a Git for another directory.
func (g Git) In(dir string) Git {
	g.dir = dir
	return g
}

// WithConfig overrides settings, each given as "key=value".
func (g Git) WithConfig(settings ...string) Git {
	g.config = slices.Concat(g.config, settings)
	return g
}

// WithVars adds environment variables, each given as "NAME=value".
func (g Git) WithVars(vars ...string) Git {
	g.vars = slices.Concat(g.vars, vars)
	return g
}

// WithInput sets standard input.
func (g Git) WithInput(input []byte) Git {
	g.input = input
	return g
}

// WithoutHooks turns off the repository's hooks.
func (g Git) WithoutHooks() Git {
	return g.WithConfig("core.hooksPath=" + os.DevNull)
}

// Run returns git's output without its final newline.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Output returns git's output as it is, even when git fails.
func (g Git) Output(ctx context.Context, args ...string) ([]byte, error) {
	var out bytes.Buffer
	err := g.stream(ctx, &out, args...)
	return out.Bytes(), err
}

// Fields returns the NUL-terminated records that git prints under -z.
func (g Git) Fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return splitFields(string(out)), err
}

func splitFields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

func splitLines(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' || r == '\r' })
}

// Test runs a command that answers yes with status 0 and no with status 1.
func (g Git) Test(ctx context.Context, args ...string) (bool, error) {
	err := g.do(ctx, args...)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// lookup runs a command that exits 1 when it finds nothing, and then returns "".
func (g Git) lookup(ctx context.Context, args ...string) (string, error) {
	out, err := g.Run(ctx, args...)
	if saidNo(err) {
		return "", nil
	}
	return out, err
}

func (g Git) do(ctx context.Context, args ...string) error {
	return g.stream(ctx, nil, args...) // not a pipe, which would end git halfway should this process die
}

// hook runs one of the repository's hooks, if it has it, without the lock: it may start a daemon.
func (g Git) hook(ctx context.Context, name string, args ...string) error {
	g.held = nil
	return g.do(ctx, append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)...)
}

func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

func (g Git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	ctx, cancel := bounded(ctx)
	defer cancel()

	// Automatic gc would outlive the call, and prunes ref directories that sandboxes hold open.
	argv := []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.quotePath=false"}
	// Left to itself git syncs no loose object or ref, and a power cut could take a commit whose worktree is gone.
	argv = append(argv, "-c", "core.fsync=loose-object,reference", "-c", "core.fsyncMethod=batch")
	for _, setting := range g.config {
		argv = append(argv, "-c", setting)
	}
	stderr := &cappedBuffer{limit: maxStderr}
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Env = g.dir, g.environment()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if g.held != nil {
		cmd.ExtraFiles = []*os.File{g.held}
	}
	if g.input != nil {
		cmd.Stdin = bytes.NewReader(g.input)
	}
	// A session of its own has no terminal for ssh or gpg to prompt on, and is a
	// process group that holds every filter and hook.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace

	err := cmd.Run()
	// ErrWaitDelay means that git succeeded and a hook left something running on its pipes.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group may be gone already.
		}
		err = ctx.Err()
	}
	return g.explain(args, stderr.String(), err)
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, DefaultTimeout)
}

func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}

// environment drops what would point git at another repository or change its output,
// as when muster is called from a hook.
func (g Git) environment() []string {
	env := g.env
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
			"GIT_NAMESPACE", "GIT_PREFIX", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE",
			"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
			"GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", "GIT_REFLOG_ACTION", "PWD":
			return true
		}
		return false
	})
	return slices.Concat(env, []string{
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"GIT_EDITOR=true",
		// English messages, while hooks keep the user's locale.
		"LANGUAGE=en",
	}, g.vars)
}

// cappedBuffer keeps the first bytes written to it and drops the rest.
type cappedBuffer struct {
	data    bytes.Buffer
	limit   int
	dropped bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	keep := min(len(p), b.limit-b.data.Len())
	b.data.Write(p[:keep])
	b.dropped = b.dropped || keep < len(p)
	return len(p), nil
}

func (b *cappedBuffer) String() string { return b.data.String() }
