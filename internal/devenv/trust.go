package devenv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"muster/internal/environ"
	"muster/panes"
)

// mise and direnv trust a file by its path, so its twin in a worktree is a stranger to them.
// They are asked about the checkout's, and told of the twin through the environment alone.

const (
	envrc     = ".envrc"
	miseTrust = "MISE_TRUSTED_CONFIG_PATHS"
	askBound  = 20 * time.Second
)

func miseConfigs() []string {
	return []string{"mise.toml", "mise.*.toml", ".mise.toml", ".mise.*.toml", "mise/config*.toml", ".mise/config*.toml"}
}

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

// miseProject is the folder that a configuration file is for, which is what mise trusts.
func miseProject(file string) string {
	dir := path.Dir(file)
	if strings.HasPrefix(path.Base(file), "config") {
		dir = path.Dir(dir)
	}
	if path.Base(dir) == ".config" {
		dir = path.Dir(dir)
	}
	return dir
}

func miseTrusts(ctx context.Context, env environ.Env, dir string) bool {
	lines := strings.Split(ask(ctx, env, dir, "mise", "trust", "--show"), "\n")
	rel, atHome := under(dir, resolve(env.Get("HOME")))
	return slices.Contains(lines, dir+": trusted") || atHome && slices.Contains(lines, path.Join("~", rel)+": trusted")
}

// mise names each file, since trust in the worktree's folder would reach those that the user has not trusted.
func (c *carrier) mise(ctx context.Context) error {
	known := filepath.SplitList(c.env.Get(miseTrust))
	trusted, verdicts := slices.Clone(known), map[string]bool{}
	for _, file := range having(c.landmarks, miseConfigs()) {
		dir := filepath.Join(resolve(c.Checkout), miseProject(file))
		if slices.Contains(known, c.abs(file)) {
			continue
		}
		if _, asked := verdicts[dir]; !asked {
			verdicts[dir] = miseTrusts(ctx, c.original, dir)
		}
		if verdicts[dir] {
			trusted = append(trusted, c.abs(file))
		}
	}
	if len(trusted) == len(known) {
		return nil
	}
	if len(known) == 0 { // the variable takes the place of the setting
		var setting []string
		_ = json.Unmarshal([]byte(ask(ctx, c.original, c.Checkout, "mise", "settings", "get", "trusted_config_paths")), &setting) // it is often unset
		trusted = append(setting, trusted...)
	}
	c.env = c.env.With(miseTrust + "=" + joinList(trusted))
	return nil
}

// miseState gives mise a state folder of the worktree's own, which starts with the user's decisions.
// `mise run` adds to those by itself, and the user's are not a run's to change.
func (c *carrier) miseState(context.Context) error {
	const dir = ownDir + "/mise"
	theirs := toolDir(c.env, "MISE_STATE_DIR", "XDG_STATE_HOME", ".local/state", "mise")
	if len(having(c.landmarks, miseConfigs())) == 0 || theirs == c.abs(dir) {
		return nil
	}
	err := c.hide(dir)
	for _, list := range []string{"trusted-configs", "ignored-configs"} {
		decisions, _ := os.ReadDir(filepath.Join(theirs, list)) // absent until the first
		for _, decision := range decisions {
			err = errors.Join(err, c.link(path.Join(dir, list, decision.Name()), filepath.Join(theirs, list, decision.Name())))
		}
	}
	c.env = c.env.With("MISE_STATE_DIR=" + c.abs(dir))
	return err
}

// direnvAllowed is how `direnv status` puts it: with "true" before version 2.33, and with 0 since.
var direnvAllowed = regexp.MustCompile(`(?m)^Found RC allowed (true|0)$`)

func direnvAllows(ctx context.Context, env environ.Env, file string) bool {
	if shapeOf(file) == absent {
		return false
	}
	status := ask(ctx, env, filepath.Dir(file), "direnv", "status")
	return strings.Contains(status, "Found RC path "+file+"\n") && direnvAllowed.MatchString(status)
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
		if direnvAllows(ctx, c.original, filepath.Join(resolve(c.Checkout), file)) {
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
		c.link(dir+"/direnvrc", resolve(filepath.Join(theirs, "direnvrc"))),
		c.link(dir+"/lib", resolve(filepath.Join(theirs, "lib"))))
}

// toolDir finds a tool's folder: by its own variable, by XDG's, or at XDG's default under the home folder.
func toolDir(env environ.Env, own, xdg, fallback, tool string) string {
	return cmp.Or(env.Get(own), filepath.Join(cmp.Or(env.Get(xdg), filepath.Join(env.Get("HOME"), fallback)), tool))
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
