package devenv

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/confine"
	"muster/internal/base/environ"
	"muster/worktree"
)

// Warnings says, before there is a worktree, what will not work in one. setup and checks are lines for sh.
func Warnings(ctx context.Context, env environ.Env, checkout, setup string, checks []string) (warnings []string) {
	checkout = confine.Real(checkout)
	p := Move{Checkout: checkout, Worktree: "/dev/null"}.places(env)
	for _, check := range checks {
		if why := p.namesCheckout(ctx, env, check); why != "" {
			warnings = append(warnings, fmt.Sprintf("`%s` will give no verdict: %s", check, why))
		}
	}
	commands := strings.Join(append([]string{setup}, checks...), "\n")
	git := worktree.GitIn(checkout, env)
	configs, _ := filepath.Glob(filepath.Join(checkout, "*mise*.toml")) // it only leads to advice
	if runs(commands, "mise") && len(having(configs, miseConfigs())) > 0 && !miseTrusts(ctx, env, checkout) {
		warnings = append(warnings, "mise does not trust your checkout, so it may refuse a worktree too; run `mise trust` in "+checkout)
	}
	if file := filepath.Join(checkout, envrc); runs(commands, "direnv") && shapeOf(file) != absent && !direnvAllows(ctx, env, file) {
		warnings = append(warnings, "direnv does not allow your .envrc, so it will not allow a worktree's either; run `direnv allow` in "+checkout)
	}
	for name, target := range sorted(packageLinks(filepath.Join(checkout, "node_modules"))) {
		if _, inside := p.locate(target); !inside && !installed(strings.TrimPrefix(target, confine.Real(env.Get("HOME"))+"/")) && !runs(setup, "link") {
			warnings = append(warnings, fmt.Sprintf("your node_modules/%s is a link to %s, which a worktree will not have; add `npm link %[1]s` to `setup` if the work needs it", name, target))
		}
	}
	if manifests, _ := git.Files(ctx, pythonManifests()...); setup == "" && len(manifests) > 0 {
		if built, _ := git.IgnoredFiles(ctx, "*.so", "_version.py"); len(built) > 0 {
			warnings = append(warnings, fmt.Sprintf("a worktree will lack what was built in your checkout (%s); %s", worktree.Name(built), buildHint))
		}
	}
	return warnings
}

const buildHint = "set `setup` to a command that builds it, such as `pip install -e .`"

func runs(commands, word string) bool { return slices.Contains(strings.Fields(commands), word) }

func sorted(m map[string]string) func(func(string, string) bool) {
	return func(yield func(string, string) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

// Misleads says why a check in the worktree would test the user's checkout and not the change. It is empty if it would not.
func (m Move) Misleads(ctx context.Context, env environ.Env, check string) string {
	p := m.places(env)
	if why := p.namesCheckout(ctx, env, check); why != "" {
		return why
	}
	for name, target := range sorted(packageLinks(filepath.Join(m.Worktree, "node_modules"))) {
		if _, ours := p.twin(target); ours {
			return fmt.Sprintf("node_modules/%s leads to %s, so it would test your checkout and not the change; have `setup` install it from the worktree", name, target)
		}
	}
	return ""
}

// namesCheckout finds tracked code of a checkout in a command. An ignored file, such as .env, is only data to it.
func (p places) namesCheckout(ctx context.Context, env environ.Env, line string) (why string) {
	home := env.Get("HOME") + "/"
	p.eachPath(strings.NewReplacer("~/", home, "$HOME/", home, "${HOME}/", home).Replace(line), func(named string) string {
		if _, ours := p.twin(confine.Real(named)); ours && why == "" {
			dir, file := filepath.Split(confine.Real(named))
			if shapeOf(named) == folder {
				dir, file = named, "."
			}
			if tracked, _ := worktree.GitIn(dir, env).Test(ctx, "ls-files", "--error-unmatch", "--", ":(literal)"+file); tracked {
				why = fmt.Sprintf("it names %s, so it would test your checkout and not the change; use a path from the top of the repository", named)
			}
		}
		return named
	})
	return why
}

var (
	miseRefused   = lazyPattern(`(?m)^mise ERROR .*(?:is|are) not trusted`)
	direnvRefused = lazyPattern("direnv: error .* is blocked. Run `direnv allow`")
	missingModule = lazyPattern(`No module named '([\w.]+)'|cannot import name '(\w+)' from (?:partially initialized module )?'([\w.]+)'`)
)

// Excuse says why a command's failure in the worktree is the environment's doing and not the change's. It is empty if nothing shows that.
func (m Move) Excuse(ctx context.Context, env environ.Env, output string) string {
	switch {
	case miseRefused().MatchString(output):
		return "mise trusts a worktree's file only if it trusts the same one in your checkout; run `mise trust` there"
	case direnvRefused().MatchString(output):
		return "direnv allows a worktree's .envrc only if it allows the same one in your checkout; run `direnv allow` there"
	case !missingModule().MatchString(output):
		return ""
	}
	built, _ := worktree.GitIn(m.Checkout, env).IgnoredFiles(ctx, "*.so", "*.py") // with no list there is no excuse
	for _, file := range built {
		if lacks(output, file) && shapeOf(filepath.Join(m.Worktree, file)) == absent {
			return fmt.Sprintf("%s is in your checkout, but git ignores it, so no worktree has it; %s", file, buildHint)
		}
	}
	return ""
}

// lacks reports whether Python's output complains of the module in a file.
func lacks(output, file string) bool {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	dotted := "." + strings.ReplaceAll(path.Join(path.Dir(file), stem), "/", ".")
	return slices.ContainsFunc(missingModule().FindAllStringSubmatch(output, -1), func(match []string) bool {
		if match[1] != "" {
			return strings.HasSuffix(dotted, "."+match[1])
		}
		return strings.HasSuffix(dotted, "."+match[3]+"."+match[2])
	})
}
