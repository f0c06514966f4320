package devenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"muster/confine"
	"muster/internal/base/environ"
)

const envrc = ".envrc"

// direnvAllowed is how `direnv status` puts it: with "true" before version 2.33, and with 0 since.
var direnvAllowed = lazyPattern(`(?m)^Found RC allowed (true|0)$`)

func direnvAllows(ctx context.Context, env environ.Env, file string) bool {
	if shapeOf(file) == absent {
		return false
	}
	status := ask(ctx, env, filepath.Dir(file), "direnv", "status")
	return strings.Contains(status, "Found RC path "+file+"\n") && direnvAllowed().MatchString(status)
}

// direnv gets a configuration folder of the worktree's own: the user's, with a longer list of allowed files.
func (c *carrier) direnv(ctx context.Context) error {
	const dir = ownDir + "/direnv"
	theirs := toolDir(c.env, "DIRENV_CONFIG", "XDG_CONFIG_HOME", ".config", "direnv")
	if theirs == c.abs(dir) {
		return nil
	}
	var allowed []string
	for _, file := range having(c.landmarks, []string{envrc}) {
		if direnvAllows(ctx, c.original, filepath.Join(confine.Real(c.Checkout), file)) {
			allowed = append(allowed, c.abs(file))
		}
	}
	if len(allowed) == 0 {
		return nil
	}
	settings, err := os.ReadFile(filepath.Join(theirs, "direnv.toml"))
	if err != nil {
		settings, _ = os.ReadFile(filepath.Join(theirs, "config.toml")) // its older name; most people have neither
	}
	if settings, err = allowMore(settings, allowed); err != nil {
		return err
	}
	c.env = c.env.With("DIRENV_CONFIG=" + c.abs(dir))
	return errors.Join(
		c.write(dir+"/direnv.toml", string(settings), 0o600),
		c.link(dir+"/direnvrc", confine.Real(filepath.Join(theirs, "direnvrc"))),
		c.link(dir+"/lib", confine.Real(filepath.Join(theirs, "lib"))))
}

// allowMore adds files to the whitelist of a direnv.toml.
func allowMore(text []byte, files []string) ([]byte, error) {
	settings := map[string]any{}
	if err := toml.Unmarshal(text, &settings); err != nil {
		return nil, err
	}
	whitelist, ok := settings["whitelist"].(map[string]any)
	if !ok {
		whitelist = map[string]any{}
	}
	exact, _ := whitelist["exact"].([]any)
	for _, file := range files {
		exact = append(exact, file)
	}
	whitelist["exact"], settings["whitelist"] = exact, whitelist
	return toml.Marshal(settings)
}
