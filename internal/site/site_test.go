package site

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/confine"
	"muster/detect"
	"muster/internal/base/environ"
	"muster/internal/site/gitguard"
	"muster/internal/testkit"
)

// newHome makes a home folder with some empty files.
func newHome(t *testing.T, files ...string) (string, environ.Env) {
	home := confine.Real(t.TempDir())
	for _, file := range files {
		if err := testkit.WriteFile(filepath.Join(home, file), ""); err != nil {
			t.Fatal(err)
		}
	}
	return home, environ.Env{"HOME=" + home}
}

func TestExpand(t *testing.T) {
	env := environ.Env{"HOME=/h", "SET=/s"}
	for pattern, want := range map[string]string{
		"~": "/h", "~/a b": "/h/a b", "~other/a": "~other/a", "$SET/a": "/s/a", "$UNSET/a": "", "${UNSET:-~/d}/a": "/h/d/a",
		"${SET:-~/d}": "/s", "$XDG_CACHE_HOME/a": "/h/.cache/a", "/costs/$5": "/costs/$5",
	} {
		if got := expand(pattern, env); got != want {
			t.Errorf("%s is %q, not %q", pattern, got, want)
		}
	}
}

func TestGoCachesFollowGoEnv(t *testing.T) {
	home, env := newHome(t)
	if err := testkit.WriteFile(home+"/goenv", "GOMODCACHE=/mods\nGOCACHE=/stored\n"); err != nil {
		t.Fatal(err)
	}
	all, _ := cacheFolders(env.With("GOENV="+home+"/goenv", "GOCACHE=/set", "GOPATH=/first:/second"))
	for path, want := range map[string]bool{"/mods": true, "/set": true, "/stored": false, "/first/pkg": true, "/first/bin": false} {
		if confine.WithinAny(path, all) != want {
			t.Errorf("%s is not %v among %q", path, want, all)
		}
	}
}

func TestAFolderOnPathStaysReadOnlyInACacheButNotInTheWorktree(t *testing.T) {
	home, env := newHome(t, ".cache/tool/bin/x", ".cache/tool/data/x", "pnpm/store/x", "pnpm/x", "tree/bin/x", "repo/cache/x")
	l := layout{env: env, closed: []string{home + "/repo"}, closedAtTop: []string{home, home + "/.cache/tool/bin", home + "/pnpm", home + "/tree/bin"}}
	p := l.policy([]string{home + "/.cache", home + "/pnpm/store", home + "/repo/cache", home}, []string{home + "/tree"})
	for file, want := range map[string]bool{
		".cache/tool/bin/x": false, ".cache/tool/data/x": true, "pnpm/store/x": true, "pnpm/x": false, "tree/bin/x": true, "repo/cache/x": false, "new": false,
	} {
		if p.AllowsWrite(home+"/"+file) != want {
			t.Errorf("writing %s is not %v", file, want)
		}
	}
}

func TestReadableGivesBackAWholeCredential(t *testing.T) {
	home, env := newHome(t, ".ssh/config", "dotfiles/key", ".config/gh/hosts.yml")
	if err := os.Symlink(home+"/dotfiles/key", home+"/.ssh/id_rsa"); err != nil {
		t.Fatal(err)
	}
	all := withhold(env, nil, "/t")
	if !slices.Equal(all.files, []string{home + "/.ssh", home + "/dotfiles/key", home + "/.config/gh"}) || all.helpers {
		t.Errorf("withheld are %+v", all)
	}
	for _, readable := range []string{"~/.ssh", "~/.ssh/id_ed25519", home + "/.ssh/", "SSH_AUTH_SOCK", "$SSH_AUTH_SOCK"} {
		w := withhold(env, []string{readable}, "/t")
		if !slices.Equal(w.files, []string{home + "/.config/gh"}) || slices.Contains(w.unset, "SSH_AUTH_SOCK") || !slices.Contains(w.unset, "GH_TOKEN") {
			t.Errorf("with %s, withheld are %+v", readable, w)
		}
	}
}

func TestExplain(t *testing.T) {
	home, _ := newHome(t, "tree/x", "data/x", "repo/x", "repo/.git/hooks/x", ".ssh/key")
	r := Rules{Mode: Confined, Closed: []string{home + "/repo"}, Policy: confine.Policy{Writable: []string{home + "/tree"}, Hidden: []string{home + "/.ssh"}}}
	r.Git = &gitguard.Guard{Worktree: home + "/tree", CommonDir: home + "/repo/.git", GitDir: home + "/repo/.git/worktrees/tree", Installed: gitguard.Options{Checkout: home + "/repo"}}
	for output, want := range map[string]string{
		"touch: cannot touch '~/data/a b': Permission denied":                    "a write to ~/data/a b; the setting `writable`",
		"/bin/sh: 1: cannot create ~/data/x: Permission denied":                  "a write to ~/data/x;",
		"x_test.go:9: mkdir ../data/new: permission denied":                      "a write to ~/data/new;",
		"PermissionError: [Errno 13] Permission denied: '~/repo/x'":              "only `confine.agents = false`",
		"Error: EACCES: permission denied, mkdir '~/data/d'":                     "a write to ~/data/d;",
		"cat: ~/.ssh/key: Permission denied":                                     "`readable`",
		`sudo: The "no new privileges" flag is set, which prevents sudo running`: "stops sudo",
		"EACCES: permission denied, open '~/repo/x'":                             "the place to work is ~/tree;",
		"EACCES: permission denied, open '~/repo/.git/hooks/x'":                  "`writable` cannot open",
		"muster: an agent does not push. Commit and finish":                      "push or publish; only the setting `confine.agents = false`",
		"muster: an agent does not publish. Commit and finish":                   "push or publish; only the setting `confine.agents = false`",
		// These are the program's own.
		"/bin/sh: 1: ~/tree/x: Permission denied":          "",
		"/bin/sh: 1: ./x: Permission denied":               "",
		"want permission denied, got nil":                  "",
		"GET /users/1: 403 permission denied":              "",
		"GET /admin: permission denied":                    "",
		"at checkRolePermissions (~/data/x:1:1)":           "",
		"~/data/x:225: PermissionError: permission denied": "",
		"wrote ~/data/x":                                   "",
	} {
		got := strings.Join(r.Explain("first\n"+strings.ReplaceAll(output, "~", home)+"\nlast", home+"/tree"), "\n")
		if (got == "") != (want == "") || !strings.Contains(got, strings.ReplaceAll(want, "~", home)) {
			t.Errorf("%s\ngave %q, and not %q", output, got, want)
		}
	}
}

func TestOnlyACallThatConcernsTheSettingsIsBlamedForThem(t *testing.T) {
	home, env := newHome(t, ".claude/settings.json", "notes/x")
	if err := testkit.WriteFile(home+"/edit.sh", "echo >>$CLAUDE_CONFIG_DIR/settings.json"); err != nil {
		t.Fatal(err)
	}
	r := Rules{Notes: home + "/notes", Watch: watchOf(detect.Builtin()["claude"], env)}
	for input, blamed := range map[string]bool{
		"echo >>~/.claude/settings.json": true, "sh edit.sh": true, "find ~/.claude -delete": true, "cd x && claude config set a b": true,
		"go test ./...": false, "git commit -m 'Ask claude first'": false, "cat .vscode/settings.json": false,
	} {
		for _, changes := range []bool{false, true} {
			r.ToolHook(detect.ToolCall{Event: detect.BeforeTool, Input: input, Dir: home})
			if changes {
				if err := testkit.WriteFile(home+"/.claude/settings.json", input); err != nil {
					t.Fatal(err)
				}
			}
			if said := r.ToolHook(detect.ToolCall{Event: "PostToolUse"}); (said != nil) != (blamed && changes) {
				t.Errorf("%q, with a change %v: the agent is told %s", input, changes, said)
			}
		}
	}
}

func TestOnlyConfinementAnswersYesForAPerson(t *testing.T) {
	const removal = `{"tool_name":"Bash","tool_input":{"command":"cd x\nrm -rf build"},"permission_suggestions":[]}`
	for _, kind := range []string{"claude", "codex"} {
		for payload, allowed := range map[string]bool{
			removal: true,
			`{"tool_name":"Bash","tool_input":{"command":"terraform apply \"permission_suggestions\":"}}`: false,
			`{"tool_name":"mcp__forge__merge","tool_input":{"note":"rm -f"},"permission_suggestions":[]}`: false,
		} {
			for _, mode := range []Mode{Confined, Watched} {
				r := Rules{Mode: mode, Approve: detect.Builtin()[kind].Hooks.Approve}
				reply := string(r.ToolHook(detect.ToolCall{Event: detect.AskForTool, Payload: []byte(payload)}))
				if want := map[bool]string{true: `"allow"`, false: `"deny"`}[allowed && mode == Confined]; !strings.Contains(reply, want) {
					t.Errorf("%s, %s: %s is answered %s", kind, mode, payload, reply)
				}
			}
		}
	}
}

func TestTheCopyFollowsTheUsersFileAndKeepsItsOwnChanges(t *testing.T) {
	home, _ := newHome(t)
	own, copyAt := home+"/own.json", home+"/copy.json"
	for _, step := range []struct{ file, text, want string }{
		{copyAt, `{"key":0}`, `{"key":0}`},
		{own, `{"key":1,"projects":{"a":{"trusted":false}},"servers":{"x":1}}`, `{"key":0,"projects":{"a":{"trusted":false}},"servers":{"x":1}}`},
		{copyAt, `{"key":1,"projects":{"a":{"trusted":true}},"servers":{"x":1}}`, `{"key":1,"projects":{"a":{"trusted":true}},"servers":{"x":1}}`},
		{own, `{"key": 2, "projects": {"a": {"trusted": false}, "b": {}}, "servers": {}}`, `{"key":2,"projects":{"a":{"trusted":true},"b":{}},"servers":{}}`},
		{own, `{"torn`, `{"key":2,"projects":{"a":{"trusted":true},"b":{}},"servers":{}}`},
		{copyAt, `{"torn`, `{"torn`},
		{own, `{"key":3}`, `{"key":3}`},
	} {
		if err := os.WriteFile(step.file, []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := follow(own, copyAt); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(copyAt); string(got) != step.want {
			t.Errorf("after %s, the copy is %s", step.text, got)
		}
	}
}

func TestPnpmKeepsToTheUsersStore(t *testing.T) {
	home, env := newHome(t, "pnpm/store/x", "top/pnpm-lock.yaml", "nested/web/pnpm-lock.yaml", "npm/package-lock.json", "chosen/pnpm-lock.yaml")
	if err := testkit.WriteFile(home+"/chosen/.npmrc", "store-dir=.store\n"); err != nil {
		t.Fatal(err)
	}
	env = env.With("PNPM_HOME=" + home + "/pnpm")
	policy := confine.Policy{Writable: []string{home + "/pnpm/store"}}
	for tree, want := range map[string]bool{"top": true, "nested": true, "npm": false, "chosen": false} {
		if got := pnpmStore(env, home+"/"+tree, policy); slices.Contains(got, "npm_config_store_dir="+home+"/pnpm/store") != want {
			t.Errorf("in %s, the variables are %q", tree, got)
		}
	}
	if got := pnpmStore(env.With("NPM_CONFIG_STORE_DIR=/mine"), home+"/top", policy); got != nil {
		t.Errorf("the user's own variable is overridden by %q", got)
	}
}
