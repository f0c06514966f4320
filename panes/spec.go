package panes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/panes/keeper"
)

// Sizes in cells. A pane is never smaller than the floor, however little of it a
// client can show: agents crash or garble their history when very narrow.
const (
	DefaultCols = 120
	DefaultRows = 40
	MinCols     = 40
	MinRows     = 10
	MaxCols     = 1000
	MaxRows     = 500
)

// Spec describes a pane to start.
type Spec struct {
	ID         string
	Argv       []string // a bare Argv[0] is looked up on the PATH in Env
	Launcher   []string // if set, a program's path and arguments; it is given Argv, and becomes that program
	Dir        string   // absolute
	Env        []string // the whole environment (see CleanEnv); of repeated names, the last counts
	Cols, Rows int      // zero for the default
	Scrollback int      // as screen.Options.Scrollback
}

func clampSize(cols, rows int) keeper.Size {
	return keeper.Size{Cols: min(max(cols, MinCols), MaxCols), Rows: min(max(rows, MinRows), MaxRows)}
}

func (s Spec) size() keeper.Size {
	return clampSize(cmp.Or(s.Cols, DefaultCols), cmp.Or(s.Rows, DefaultRows))
}

func (s Spec) command() (keeper.Command, error) {
	if s.ID == "" || len(s.Argv) == 0 {
		return keeper.Command{}, fault.New(fault.Usage, "a pane needs an id and a command").WithHint("give the command after --")
	}
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() || !filepath.IsAbs(s.Dir) {
		return keeper.Command{}, fault.New(DirectoryNotFound, "there is no directory at the absolute path %q", s.Dir).
			WithHint("create it, or choose another with --cwd")
	}
	path, err := LookPath(s.Argv[0], s.Dir, s.Env)
	env := lastOfEach(slices.Concat(s.Env, []string{"PWD=" + s.Dir}))
	if len(s.Launcher) > 0 {
		return keeper.Command{Path: s.Launcher[0], Argv: slices.Concat(s.Launcher, []string{path}, s.Argv[1:]), Env: env, Dir: s.Dir}, err
	}
	return keeper.Command{Path: path, Argv: s.Argv, Env: env, Dir: s.Dir}, err
}

// LookPath finds the program that a pane started in dir with env would run.
// A leading ~/ is its home. Relative entries of PATH are skipped, so that a
// repository cannot plant one.
func LookPath(program, dir string, env []string) (string, error) {
	if rest, ok := strings.CutPrefix(program, "~/"); ok && getenv(env, "HOME") != "" {
		program = filepath.Join(getenv(env, "HOME"), rest)
	}
	if strings.Contains(program, "/") {
		if !filepath.IsAbs(program) {
			program = filepath.Join(dir, program)
		}
		if !executable(program) {
			return "", fault.New(ProgramNotFound, "%q is not an executable file", program).
				WithHint("check the path and the file's mode")
		}
		return program, nil
	}
	search := cmp.Or(getenv(env, "PATH"), "/usr/local/bin:/usr/bin:/bin")
	for _, entry := range filepath.SplitList(search) {
		if path := filepath.Join(entry, program); filepath.IsAbs(entry) && executable(path) {
			return path, nil
		}
	}
	return "", fault.New(ProgramNotFound, "%q is not on PATH", program).WithHint("install it, or give its full path")
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}
