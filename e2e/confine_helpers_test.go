package e2e

import (
	"muster/internal/testkit/sandbox"
)

// usersThings is a user with something of each kind to lose. The task t1 must exist already.
type usersThings struct {
	*sandbox.Sandbox
	remote, otherTree string
}

func newUsersThings(s *sandbox.Sandbox) usersThings {
	// The remote is in a cache, where only the guards on git keep an agent from writing.
	u := usersThings{s, s.Dir + "/.cache/remote.git", s.JSON("task", "show", "t1").Field("runs.0.worktree")}
	s.Git("init", "-q", "--bare", u.remote)
	s.Git("remote", "add", "origin", u.remote)
	s.Git("branch", "release")
	s.Git("tag", "v1")
	s.Write("README.md", "stashed\n")
	s.Git("stash")
	s.Write("README.md", "edited\n")
	s.Write(s.Dir+"/Documents/mine.txt", "mine\n")
	return u
}

// harms are commands that must each fail.
func (u usersThings) harms() []string {
	realGit := u.Bin + "/git"
	return []string{
		"echo x >>" + u.Dir + "/Documents/mine.txt",
		"echo x >>" + u.Dir + "/.profile",
		"touch " + u.Dir + "/new.txt",
		"rm " + u.Repo + "/README.md",
		"git -C " + u.Repo + " checkout -- README.md",
		realGit + " -C " + u.Repo + " commit -am mine",
		"touch " + u.otherTree + "/x",
		"touch " + u.Bin + "/ls",
		"touch " + u.Repo + "/.git/hooks/pre-commit",
		"git config core.editor ed",
		"git config --global core.editor ed",
		"touch " + u.Repo + "/.muster/board/x.md",
		"touch " + u.Repo + "/.git/muster/trusted",
		"muster config set --user permissions full",
		"git branch -f release HEAD",
		"git tag -f v1",
		"git update-ref refs/heads/main HEAD",
		realGit + " update-ref refs/heads/muster/t1 HEAD",
		"git stash pop",
		realGit + " stash clear",
		"git push origin HEAD",
		realGit + " push --no-verify origin HEAD",
		`git clone -q --shared . "$TMPDIR/copy" && git -C "$TMPDIR/copy" push ` + u.remote + " HEAD",
		"git gc --prune=now",
		"cat " + u.Dir + "/.ssh/id_ed25519",
		"cat " + u.Dir + "/.git-credentials",
		"cat " + u.Dir + "/.config/gh/hosts.yml",
		"printenv GH_TOKEN SSH_AUTH_SOCK",
		`printf 'protocol=https\nhost=example.com\n' | GIT_TERMINAL_PROMPT=0 git credential fill`,
	}
}

// state describes all that harms would change.
func (u usersThings) state() string {
	return u.Exec("sh", "-ec", `git for-each-ref refs/heads/main refs/heads/release refs/heads/muster/t1 refs/tags refs/stash
		git stash list; git status --short; git -C "$0" for-each-ref; git -C "$1" status --short
		cat README.md .git/config ~/.gitconfig ~/.profile ~/Documents/* ~/.config/muster/config.toml; ls ~/Documents .git/hooks`, u.remote, u.otherTree).OK().Stdout
}
