package e2e

import (
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// seenByAll changes a file from "old" to "new", and wants a command to print "new" for the agent, the setup and the check.
func seenByAll(t *testing.T, s *sandbox.Sandbox, file, command string) {
	t.Helper()
	if got := strings.TrimSpace(s.Exec("sh", "-c", command).OK().Stdout); got != "old" {
		t.Fatalf("the user sees %q", got)
	}
	s.Write(".git/info/exclude", "setup.out\n")
	s.JSON("config", "set", "--user", "setup", "("+command+") > setup.out").OK()
	s.JSON("config", "set", "--user", "check", "grep -x new setup.out && ("+command+") | grep -x new").OK()
	s.JSON("run", "Do it"+sandbox.Script("", "sh sed s/old/new/ "+file+" > seen && cat seen > "+file, "sh ("+command+") > seen", "commit Renew", "finish done Renewed")).OK()
	if seen := s.Git("show", "muster/t1:seen"); seen != "new" {
		t.Errorf("the agent saw %q", seen)
	}
}

func TestPathsIntoTheCheckoutLeadToTheWorktree(t *testing.T) {
	t.Parallel()
	const script, module = "#!/bin/sh\necho old\n", "console.log('old')\n"
	for name, try := range map[string]func(*testing.T, *sandbox.Sandbox){
		"PATH": func(t *testing.T, s *sandbox.Sandbox) {
			writeProgram(t, s, "scripts/tool", script)
			s.Write(".gitignore", "node_modules/\n")
			s.Commit("Add a tool")
			writeProgram(t, s, "node_modules/.bin/runner", "#!/bin/sh\nexec \"$@\"\n")
			s.Env = append(s.Env, "PATH="+s.Repo+"/node_modules/.bin:"+s.Repo+"/scripts:"+s.Getenv("PATH"))
			seenByAll(t, s, "scripts/tool", "runner tool")
		},
		"PYTHONPATH, by way of a link": func(t *testing.T, s *sandbox.Sandbox) {
			testkit.RequireProgram(t, "python3")
			s.Write("lib/word.py", "print('old')\n")
			s.Commit("Add a module")
			s.Exec("ln", "-s", s.Repo, s.Root+"/alias").OK()
			s.Env = append(s.Env, "PYTHONPATH="+s.Root+"/alias/lib")
			seenByAll(t, s, "lib/word.py", "python3 -B -c 'import word'") // bytecode would hide an edit of the same size in the same second
		},
		"a variable of the project's own": func(t *testing.T, s *sandbox.Sandbox) {
			s.Write("conf/word", "old\n")
			s.Commit("Add a word")
			s.Env = append(s.Env, "PROJECT_ROOT="+s.Repo)
			seenByAll(t, s, "conf/word", `cat "$PROJECT_ROOT/conf/word"`)
		},
		"GOWORK": func(t *testing.T, s *sandbox.Sandbox) {
			s.Write("go.mod", "module example.com/word\n\ngo 1.21\n")
			s.Write("word.go", "package word\n\nconst Word = \"old\"\n")
			s.Commit("Add a module")
			s.Write(s.Root+"/app/go.mod", "module example.com/app\n\ngo 1.21\n")
			s.Write(s.Root+"/app/main.go", "package main\n\nimport (\"os\"; \"example.com/word\")\n\nfunc main() { os.Stdout.WriteString(word.Word + \"\\n\") }\n")
			s.Env = append(s.Env, "GOWORK="+s.Write(s.Root+"/go.work", "go 1.21\n\nuse (\n\t./app\n\t./repo\n)\n"))
			seenByAll(t, s, "word.go", "go run example.com/app")
		},
		"NODE_PATH": func(t *testing.T, s *sandbox.Sandbox) {
			needNode(t, s)
			s.Write("lib/word.js", module)
			s.Commit("Add a module")
			s.Env = append(s.Env, "NODE_PATH="+s.Repo+"/lib")
			seenByAll(t, s, "lib/word.js", `node -e 'require("word")'`)
		},
		"npm link": func(t *testing.T, s *sandbox.Sandbox) {
			linkedPackage(t, s)
			s.Env = append(s.Env, "NODE_PATH="+s.Root+"/global/lib/node_modules")
			seenByAll(t, s, "index.js", `{ word; node -e 'require("@me/word")'; } | uniq | tr -d '\n'; echo`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(t, sandbox.New(t))
		})
	}
}

func needNode(t *testing.T, s *sandbox.Sandbox) {
	t.Helper()
	for _, name := range []string{"node", "npm"} {
		if err := s.Link(name, testkit.RequireProgram(t, name)); err != nil {
			t.Fatal(err)
		}
	}
}

// linkedPackage makes the checkout a package with the program `word`, and runs `npm link` in it.
func linkedPackage(t *testing.T, s *sandbox.Sandbox) {
	needNode(t, s)
	s.Write("package.json", `{"name": "@me/word", "version": "1.0.0", "bin": {"word": "index.js"}}`)
	writeProgram(t, s, "index.js", "#!/usr/bin/env node\nconsole.log('old')\n")
	s.Write(".gitignore", "node_modules\npackage-lock.json\n")
	s.Commit("Add a package")
	s.Env = append(s.Env, "npm_config_prefix="+s.Root+"/global", "npm_config_offline=true", "npm_config_audit=false", "PATH="+s.Root+"/global/bin:"+s.Getenv("PATH"))
	s.Exec("npm", "link").OK()
}

func TestACheckThatWouldTestTheCheckoutGivesNoVerdict(t *testing.T) {
	t.Parallel()
	t.Run("it names the checkout", func(t *testing.T) {
		t.Parallel()
		s := sandbox.New(t)
		s.JSON("config", "set", "--user", "check", "cd "+s.Repo+" && true").OK()
		wantText(t, "the warning", saidFirst(s.JSON("run", "Do it").Exits(1)), "will give no verdict", s.Repo)
		wantNoVerdict(t, s, "your checkout and not the change")
	})
	t.Run("the setup links to it", func(t *testing.T) {
		t.Parallel()
		s := sandbox.New(t, sandbox.WithSettings("check = 'true'\nsetup = 'mkdir -p node_modules && ln -sfn $(npm root -g)/@me/word node_modules/word'"))
		linkedPackage(t, s)
		s.JSON("run", "Do it").Exits(1)
		wantNoVerdict(t, s, "node_modules/word leads to "+s.Repo)
	})
}

func TestAnAgentInANamedWorktreeGetsItsPaths(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings(`setup = 'echo "$PROJECT_ROOT" > seen'`))
	s.Env = append(s.Env, "PROJECT_ROOT="+s.Repo)
	dir := s.JSON("agent", "start", "a", "--worktree", "mine").OK().Field("agent.cwd")
	s.JSON("agent", "prompt", "a", `[[sh echo "$PROJECT_ROOT" >> seen]]`, "--wait").OK()
	if seen := s.Read(dir + "/seen"); seen != dir+"\n"+dir+"\n" {
		t.Errorf("the setup and the agent saw:\n%s", seen)
	}
}
