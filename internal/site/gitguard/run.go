package gitguard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"muster/confine"
	"muster/worktree"
)

// PlainVariable has the thin git pass every command on, whatever its value. The hooks and the kernel still apply.
const PlainVariable = "MUSTER_PLAIN_GIT"

// viewVariable names the view of the git that is waiting for a hook. Some hooks unset GIT_DIR.
const viewVariable = "MUSTER_GIT_VIEW"

// Run is the thin git: it acts as git would on the process's arguments, folder and
// environment, and returns the exit status unless it has become git.
func (g *Guard) Run(args []string) (status int, _ error) {
	if err := Recover(g.GitDir); err != nil {
		return 0, fmt.Errorf("cannot take up where a killed git left off: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return 0, g.become(args)
	}
	c := parse(args, dir, os.Getenv("GIT_DIR"))
	inRepository, own := g.locate(c)
	if !inRepository {
		return 0, g.become(args)
	}
	if !c.known() {
		c = g.expandAlias(c)
	}
	c.branch = g.Branch
	if why := c.refusal(own); why != "" && g.Mode == Refuse {
		return 0, errors.New(why)
	}
	// It could not commit there, and the user could not check that branch out meanwhile.
	if name := c.switchesTo(); name != "" && name != g.Branch && g.Mode == Refuse && g.ask(c, "rev-parse", "-q", "--verify", "refs/heads/"+name) != "" {
		return 0, fmt.Errorf("an agent stays on its own branch. To look at another, use: git switch --detach %s", name)
	}
	// Installers such as husky's set again what is set already, and the file is read-only.
	if key, value, ok := c.assignment(); ok && g.ask(c, "config", "--local", "--get", key) == value && value != "" {
		return 0, nil
	}
	if !own || g.inCheckout() || !c.needsView(g.Reftable()) {
		return 0, g.become(args)
	}
	args = slices.Concat(withoutGitDir(c.options), []string{c.verb}, c.argsOutsideView(g.Bin()))
	if outer := os.Getenv(viewVariable); confine.Within(outer, g.views()) && exists(outer) {
		return g.runIn(view{gitDir: outer}, args)
	}
	v, err := g.openView()
	if err != nil {
		return 0, fmt.Errorf("cannot prepare git's folder: %w", err)
	}
	status, err = g.runIn(*v, args)
	if err = errors.Join(err, v.close()); c.verb == "stash" && g.Reftable() {
		g.shieldStash()
	}
	return status, err
}

// shieldStash keeps the user's `git gc` from the newest entry, which a reftable knows nothing of. The ref's log keeps the older ones.
func (g *Guard) shieldStash() {
	if commit, err := os.ReadFile(filepath.Join(g.GitDir, worktree.OwnStash)); err == nil {
		g.ask(command{options: []string{"--git-dir=" + g.GitDir}}, "update-ref", "--create-reflog", worktree.OwnStash, strings.TrimSpace(string(commit)))
	}
}

// locate reports whether a command is about the guarded repository, and about the guarded worktree of it.
func (g *Guard) locate(c command) (inRepository, own bool) {
	if c.gitDir != "" {
		gitDir := confine.Real(c.gitDir)
		own = gitDir == g.GitDir || confine.Within(gitDir, g.views()) || gitDir == g.Worktree+"/.git"
		return own || gitDir == g.CommonDir, own
	}
	if top, _ := worktree.Top(c.dir); top == g.Worktree {
		return true, true
	}
	commonDir, _ := worktree.Locate(c.dir) // outside a repository, git says so itself
	return commonDir == g.CommonDir, false
}

// expandAlias looks through an alias, unless that takes a shell's quoting.
func (g *Guard) expandAlias(c command) command {
	words := strings.Fields(g.ask(c, "config", "--get", "alias."+c.verb))
	if len(words) == 0 || strings.ContainsAny(strings.Join(words, ""), `!"'\`) {
		c.mayStash = slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "stash") })
		return c
	}
	c.verb, c.args = words[0], slices.Concat(words[1:], c.args)
	return c
}

// ask returns what git prints, or "" if it fails.
func (g *Guard) ask(c command, args ...string) string {
	out, _ := exec.Command(g.Git, slices.Concat(c.options, args)...).Output()
	return strings.TrimSuffix(string(out), "\n")
}

func withoutGitDir(options []string) (rest []string) {
	for i := 0; i < len(options); i++ {
		switch {
		case options[i] == "--git-dir":
			i++
		case !strings.HasPrefix(options[i], "--git-dir="):
			rest = append(rest, options[i])
		}
	}
	return rest
}

func (g *Guard) become(args []string) error {
	return syscall.Exec(g.Git, append([]string{"git"}, args...), os.Environ())
}

// runIn waits for git in a view, whatever signal comes, so that the view can be closed.
func (g *Guard) runIn(v view, args []string) (int, error) {
	cmd := exec.Command(g.Git, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "GIT_DIR="+v.gitDir, "GIT_WORK_TREE="+g.Worktree, viewVariable+"="+v.gitDir)
	if v.held != nil {
		cmd.ExtraFiles = []*os.File{v.held}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may have had the same, and be gone
		}
	}()
	_ = cmd.Wait() // its status says the same
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
