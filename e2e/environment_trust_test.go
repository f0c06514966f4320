package e2e

import (
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

func withMise(t *testing.T, check string) *sandbox.Sandbox {
	s := sandbox.New(t, sandbox.WithEnv("MISE_OFFLINE=1"), sandbox.WithSettings("check = '"+check+"'"), sandbox.WithFiles(map[string]string{
		".gitignore":    "mise.local.toml\n",
		"mise.toml":     "[env]\nMODE = 'dev'\n[tasks.test]\nrun = 'test $MODE$MINE = devmine'\n",
		"sub/mise.toml": "[env]\nMODE = 'sub'\n",
	}))
	if err := s.Link("mise", testkit.RequireProgram(t, "mise")); err != nil {
		t.Fatal(err)
	}
	s.Write("mise.local.toml", "[env]\nMINE = 'mine'\n")
	return s
}

func TestMiseTrustsWhatItTrustsInTheCheckout(t *testing.T) {
	t.Parallel()
	s := withMise(t, "mise run test && ! mise env -C sub")
	s.Exec("mise", "trust").OK()
	trusted := func() string { return s.Exec("sh", "-c", "ls $XDG_STATE_HOME/mise/trusted-configs").OK().Stdout }
	before := trusted()
	s.JSON("run", "Do it"+sandbox.Script("", "sh mise exec -- printenv MODE MINE > seen", "commit Look", "finish done Looked")).OK()
	if seen := s.Git("show", "muster/t1:seen"); seen != "dev\nmine" || trusted() != before {
		t.Errorf("the agent saw %q, or mise's list has changed", seen)
	}
}

func TestMiseThatDoesNotTrustTheCheckoutIsNamedFirst(t *testing.T) {
	t.Parallel()
	s := withMise(t, "mise env")
	wantText(t, "the warning", saidFirst(s.JSON("run", "Do it").Exits(1)), "mise trust")
	wantNoVerdict(t, s, "run `mise trust`")
}

func withDirenv(t *testing.T) *sandbox.Sandbox {
	testkit.RequireProgram(t, "direnv")
	s := sandbox.New(t, sandbox.WithSettings("check = 'direnv exec . tool | grep -x new-mine'"))
	writeProgram(t, s, "bin/tool", "#!/bin/sh\necho old-$MINE\n")
	s.Write(".gitignore", ".envrc\n")
	s.Commit("Add a tool")
	s.Write(".envrc", "PATH_add bin\nmy_helper\n")
	s.Write(s.Getenv("XDG_CONFIG_HOME")+"/direnv/direnvrc", "my_helper() { export MINE=mine; }\n")
	return s
}

func TestDirenvAllowsWhatItAllowsInTheCheckout(t *testing.T) {
	t.Parallel()
	s := withDirenv(t)
	s.Exec("direnv", "allow").OK()
	// As from a shell in which direnv has loaded the checkout.
	s.Exec("direnv", "exec", ".", "muster", "run", "Do it"+sandbox.Script("",
		"sh sed s/old/new/ bin/tool > seen && cat seen > bin/tool", "sh tool > seen; direnv exec . tool >> seen; direnv exec . which muster > /dev/null", "commit Renew", "finish done Renewed")).OK()
	if seen, allowed := s.Git("show", "muster/t1:seen"), s.Exec("sh", "-c", "cat $XDG_DATA_HOME/direnv/allow/*").Stdout; seen != "new-mine\nnew-mine" || allowed != s.Repo+"/.envrc\n" {
		t.Errorf("the agent saw %q, and direnv's list has %q", seen, allowed)
	}
}

func TestDirenvThatDoesNotAllowTheCheckoutIsNamedFirst(t *testing.T) {
	t.Parallel()
	s := withDirenv(t)
	wantText(t, "the warning", saidFirst(s.JSON("run", "Do it").Exits(1)), "direnv allow")
	wantNoVerdict(t, s, "in your checkout; run `direnv allow`")
}
