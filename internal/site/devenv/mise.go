package devenv

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/confine"
	"muster/internal/base/environ"
)

const miseTrust = "MISE_TRUSTED_CONFIG_PATHS"

func miseConfigs() []string {
	return []string{"mise.toml", "mise.*.toml", ".mise.toml", ".mise.*.toml", "mise/config*.toml", ".mise/config*.toml"}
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
	rel, atHome := under(dir, confine.Real(env.Get("HOME")))
	return slices.Contains(lines, dir+": trusted") || atHome && slices.Contains(lines, path.Join("~", rel)+": trusted")
}

// mise names each file, since trust in the worktree's folder would reach those that the user has not trusted.
func (c *carrier) mise(ctx context.Context) error {
	known := filepath.SplitList(c.env.Get(miseTrust))
	trusted, verdicts := slices.Clone(known), map[string]bool{}
	for _, file := range having(c.landmarks, miseConfigs()) {
		dir := filepath.Join(confine.Real(c.Checkout), miseProject(file))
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
