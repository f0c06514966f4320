// Package gitguard keeps the git of an agent, or of a check, to its own worktree and branch.
//
// The kernel cannot do that alone: the stash is one ref for all worktrees, deleting any ref
// takes a lock in git's own folder, and a push writes nothing. So there are three parts:
//
//   - Settings, given by a variable that every git of the process tree inherits.
//   - Hooks, which refuse or record a change to another's ref, and then run the repository's own.
//   - A thin git, first on PATH, which runs some commands in a view of the repository.
package gitguard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/worktree"
)

// Mode is how much the guard does. In every mode, a linked worktree has a stash of its own.
type Mode string

// The modes.
const (
	// Refuse is for an agent: no push, no signing, and no ref but its own.
	Refuse Mode = "refuse"
	// Record lets an agent do anything, and notes each change to another's ref.
	Record Mode = "record"
	// Command is for a setup or a check, which keeps the user's credentials and has no branch.
	Command Mode = "command"
)

// Guard is the guard of one worktree.
type Guard struct {
	Mode Mode `json:"mode"`
	// Dir holds the guard's files, where the guarded process cannot write.
	Dir string `json:"dir"`
	// Git is the real program.
	Git       string `json:"git"`
	Worktree  string `json:"worktree"`
	GitDir    string `json:"git_dir"`
	CommonDir string `json:"common_dir"`
	// Branch is the one that may be moved. It is empty if there is none.
	Branch string `json:"branch,omitempty"`
	// Format has the settings that git reads only from a repository's own file, as that file's text.
	Format string `json:"format"`
	// Installed is what it was last installed with.
	Installed Options `json:"installed"`
}

// Options is what only [Guard.Install] needs.
type Options struct {
	// Thin is the command that calls [Guard.Run].
	Thin []string `json:"thin"`
	// Checkout is the user's own, and Home their home folder.
	Checkout string `json:"checkout"`
	Home     string `json:"home"`
	// Credentials leaves git's credential helpers on, and Signing its signatures.
	Credentials bool `json:"credentials"`
	Signing     bool `json:"signing"`
	// Changes is the file in which Record writes "OLD NEW REF" for each change that git is about to make.
	Changes string `json:"changes,omitempty"`
}

// Bin is the folder to put first on PATH.
func (g *Guard) Bin() string { return filepath.Join(g.Dir, "bin") }

func (g *Guard) hooks() string { return filepath.Join(g.Dir, "hooks") }

// inCheckout reports whether a person has started the agent in their own checkout, whose stash it then shares.
func (g *Guard) inCheckout() bool { return g.GitDir == g.CommonDir }

// Reftable reports whether all refs are in one table, of which the kernel can grant no part.
func (g *Guard) Reftable() bool {
	_, err := os.Stat(filepath.Join(g.CommonDir, "reftable"))
	return err == nil
}

// Install writes the guard's files, fills in Format and Installed, and returns the variables that put it in force.
func (g *Guard) Install(ctx context.Context, git worktree.Git, o Options) (vars []string, _ error) {
	listed, err := git.In(g.Worktree).Fields(ctx, "config", "-z", "--list", "--show-scope")
	if err != nil {
		return nil, err
	}
	current := readSettings(listed)
	g.Format, g.Installed = current.format().text(), o
	inRepository, everywhere, personal := filepath.Join(g.Dir, "repository.gitconfig"), filepath.Join(g.Dir, "gitconfig"), filepath.Join(g.Dir, "personal.gitconfig")
	err = errors.Join(
		os.MkdirAll(g.Bin(), 0o700),
		os.WriteFile(inRepository, []byte(g.inRepository(current).text()), 0o600),
		os.WriteFile(everywhere, []byte(g.everywhere(current, o, inRepository).text()), 0o600),
		os.WriteFile(personal, []byte(current.personal().text()), 0o600),
		os.WriteFile(filepath.Join(g.Bin(), "git"), []byte(g.thinScript(o, personal)), 0o700),
		os.WriteFile(filepath.Join(g.Bin(), "git-remote-"+noPushScheme), []byte(noPushHelper), 0o700),
	)
	if err == nil && g.Mode != Command {
		err = g.installHooks(current.hooksPath(g.CommonDir, o.Home), o.Changes)
	}
	// Not GIT_CONFIG_KEY_0: some CLIs keep variables with KEY in their names from their commands.
	return []string{"GIT_CONFIG_PARAMETERS='include.path=" + strings.ReplaceAll(everywhere, "'", `'\''`) + "'"}, err
}

// Follow installs the guard again after its repository has moved. now gives the new place of a path.
func (g *Guard) Follow(ctx context.Context, git worktree.Git, now func(string) string) error {
	g.Worktree, g.GitDir, g.CommonDir, g.Installed.Checkout = now(g.Worktree), now(g.GitDir), now(g.CommonDir), now(g.Installed.Checkout)
	_, err := g.Install(ctx, git, g.Installed)
	return err
}

// usualHooks are chained even if they are not there yet, as a setup or the agent may install them.
var usualHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push", "reference-transaction"}

// installHooks gives each hook a link to one script. own is the repository's folder of hooks.
func (g *Guard) installHooks(own, changes string) error {
	script := filepath.Join(g.Dir, "hook")
	if err := errors.Join(os.RemoveAll(g.hooks()), os.Mkdir(g.hooks(), 0o700), os.WriteFile(script, []byte(g.hookScript(own, changes)), 0o700)); err != nil {
		return err
	}
	if !filepath.IsAbs(own) {
		own = filepath.Join(g.Worktree, own)
	}
	names := slices.Clone(usualHooks)
	present, _ := os.ReadDir(own) // many repositories have none
	for _, hook := range present {
		if !strings.Contains(hook.Name(), ".") && !slices.Contains(names, hook.Name()) {
			names = append(names, hook.Name())
		}
	}
	for _, name := range names {
		if err := os.Symlink(script, filepath.Join(g.hooks(), name)); err != nil {
			return err
		}
	}
	return nil
}
