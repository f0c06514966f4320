package gitguard

import (
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/site/shell"
)

// command is a git command line.
type command struct {
	// options come before the verb.
	options []string
	verb    string
	args    []string
	// dir and gitDir are where the options, or the caller's folder and GIT_DIR, point git.
	dir, gitDir string
	// mayStash is set for an alias that could not be looked through, and that names the stash.
	mayStash bool
	// branch is the caller's own, which it may reset.
	branch string
}

// parse splits git's arguments at the verb.
func parse(args []string, dir, gitDir string) command {
	c := command{dir: dir, gitDir: gitDir}
	i := 0
	for ; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		name, value, attached := strings.Cut(args[i], "=")
		takesValue := slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}, name)
		if takesValue && !attached && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch name {
		case "-C":
			c.dir = absolute(value, c.dir)
		case "--git-dir":
			c.gitDir = value
		}
	}
	if c.options = args[:i]; i < len(args) {
		c.verb, c.args = args[i], args[i+1:]
	}
	if c.gitDir != "" {
		c.gitDir = absolute(c.gitDir, c.dir)
	}
	return c
}

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// deletesRefs are the verbs that keep their state in refs such as CHERRY_PICK_HEAD, or may
// stash. To delete any ref git locks packed-refs, in the folder that also holds its settings.
var deletesRefs = []string{"stash", "commit", "merge", "pull", "rebase", "cherry-pick", "revert", "am", "reset", "checkout", "switch", "bisect"}

// changesFiles are the other verbs that write in a checkout.
var changesFiles = []string{"add", "rm", "mv", "restore", "clean", "apply"}

// housekeeping would repack or delete objects and refs for every worktree.
var housekeeping = []string{"gc", "prune", "repack", "pack-refs", "maintenance"}

// known reports whether the verb is one of git's own that the guard has a rule for, and so no alias.
func (c command) known() bool {
	return slices.Contains(slices.Concat(deletesRefs, changesFiles, housekeeping, []string{"push", "config", "worktree", "submodule"}), c.verb)
}

// readsStash reports whether the command only looks at, or copies files from, a revision such as stash@{0}.
func (c command) readsStash() bool {
	return slices.Contains([]string{"show", "log", "diff", "rev-parse", "rev-list", "reflog", "cat-file", "restore"}, c.verb) &&
		slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, "stash") && !strings.HasPrefix(arg, "--git-") })
}

// needsView reports whether the command must run in a view. In a reftable no ref needs that lock.
func (c command) needsView(reftable bool) bool {
	// `submodule update --init` registers submodules in the settings, which the view takes in place of the real ones.
	return c.verb == "stash" || c.readsStash() || c.mayStash || !reftable && (slices.Contains(deletesRefs, c.verb) || c.verb == "submodule")
}

// argsOutsideView has the commands that git is told to run start with the thin git, and without the view's
// variables. Those would turn a test's git in its own repository on this one.
func (c command) argsOutsideView(bin string) []string {
	args, leave := slices.Clone(c.args), "unset GIT_DIR GIT_WORK_TREE; PATH="+shell.Quote(bin)+":$PATH; "
	if c.verb == "bisect" && len(args) > 1 && args[0] == "run" {
		return slices.Insert(args, 1, "sh", "-c", leave+`exec "$@"`, "sh")
	}
	for i, arg := range c.args {
		if line, attached := strings.CutPrefix(arg, "--exec="); c.verb == "rebase" && attached {
			args[i] = "--exec=" + leave + line
		} else if c.verb == "rebase" && i > 0 && (c.args[i-1] == "--exec" || c.args[i-1] == "-x") {
			args[i] = leave + arg
		}
	}
	return args
}

func (c command) has(flags ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(flags, arg) })
}

const noPushing = "an agent does not push. Commit and finish: the user lands the work."

// refusal says why an agent may not run the command, or is empty. own is whether it is in the agent's worktree.
func (c command) refusal(own bool) string {
	first := ""
	if len(c.args) > 0 {
		first = c.args[0]
	}
	switch {
	case first == "--help" || first == "-h":
		return ""
	case c.verb == "push":
		return noPushing
	case slices.Contains(housekeeping, c.verb) || c.verb == "reflog" && (first == "expire" || first == "delete"):
		return "`git " + c.verb + "` would change what all worktrees share, so that is left to the user."
	case c.verb == "worktree" && first != "list":
		return `worktrees are muster's to make. For a second copy, use: git clone --shared . "$TMPDIR/copy"`
	// git runs no hook for a rename, and changes the files for a checkout before it finds that it cannot make the branch.
	case c.verb == "branch" && c.has("-m", "-M", "--move", "-c", "-C", "--copy"), c.newBranch() != "" && c.newBranch() != c.branch:
		return "an agent may not make or rename branches. Carry on in your own."
	case !own && slices.Contains(slices.Concat(deletesRefs, changesFiles), c.verb):
		return "that checkout is someone else's. Work in your own worktree."
	}
	return ""
}

// switchesTo returns the one name that a checkout or a switch is given, which may be a branch's.
func (c command) switchesTo() string {
	names := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if c.verb != "checkout" && c.verb != "switch" || len(names) != 1 || c.has("--", "--detach", "-d", "-p", "--patch") {
		return ""
	}
	return names[0]
}

// newBranch returns the branch that a checkout or a switch would make or reset, if any.
func (c command) newBranch() string {
	flags := map[string][]string{"checkout": {"-b", "-B", "--orphan"}, "switch": {"-c", "-C", "--create", "--force-create", "--orphan"}}[c.verb]
	for i, arg := range c.args {
		if arg == "--" {
			break
		}
		flag, name, _ := strings.Cut(arg, "=")
		if short, ok := strings.CutPrefix(arg, "-"); ok && !strings.HasPrefix(short, "-") {
			if short = strings.TrimLeft(short, "qfm"); short != "" { // as in -qb NAME and -bNAME
				flag, name = "-"+short[:1], short[1:]
			}
		}
		if slices.Contains(flags, flag) {
			if name == "" && i+1 < len(c.args) {
				return c.args[i+1]
			}
			return name
		}
	}
	return ""
}

// assignment returns the key and value of a plain `git config KEY VALUE`.
func (c command) assignment() (key, value string, ok bool) {
	args := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return arg == "--local" })
	if len(args) == 3 && args[0] == "set" {
		args = args[1:]
	}
	if c.verb != "config" || len(args) != 2 || !strings.Contains(args[0], ".") || strings.HasPrefix(args[0], "-") {
		return "", "", false
	}
	return args[0], args[1], true
}
