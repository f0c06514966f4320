package devenv

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"time"

	"muster/internal/base/environ"
	"muster/panes"
)

// mise and direnv trust a file by its path, so its twin in a worktree is a stranger to them.
// They are asked about the checkout's, and told of the twin through the environment alone.

const askBound = 20 * time.Second

// ask returns what a tool prints in a folder. One that is missing or fails says nothing, and so trusts nothing.
func ask(ctx context.Context, env environ.Env, dir, tool string, args ...string) string {
	program, err := panes.LookPath(tool, "/", env)
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, askBound)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env.With("PWD="+dir, "NO_COLOR=1"), time.Second
	out, _ := cmd.Output()
	return string(out)
}

// toolDir finds a tool's folder: by its own variable, by XDG's, or at XDG's default under the home folder.
func toolDir(env environ.Env, own, xdg, fallback, tool string) string {
	return cmp.Or(env.Get(own), filepath.Join(cmp.Or(env.Get(xdg), filepath.Join(env.Get("HOME"), fallback)), tool))
}
