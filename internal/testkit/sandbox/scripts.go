package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
)

// Scripts runs each .txtar file in dir as a testscript, in a sandbox of its
// own. A script starts in the repository, $REPO, and its files are in $WORK;
// $ROOT is in no repository, and $MARKS is [World.Marks]. Besides testscript's own commands it has:
//
//	[!] muster ARG…             run muster; git works likewise
//	exits STATUS PROGRAM ARG…   run a program, which must have that exit status
//	eventually REGEXP PROGRAM ARG…  run a program until its output matches
//	[!] field PATH VALUE        compare a value in the last command's JSON
//	capture NAME PATH           set a variable to such a value
//	fake KIND FLAG…             declare the fake agent as a kind
//	prompts KIND                print what that fake was sent, one quoted prompt a line
//	cli NAME [untrusting]       install a real CLI: claude, codex, pi0 or pi1
//	settings TOML               lay a line of TOML over the user's settings
//
// A path is like result.runs.0.id, result.runs.length or error.code.
func Scripts(t *testing.T, dir string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, v := range verbs {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if len(args) < v.minArgs || negated && !v.negatable {
				ts.Fatalf("usage: %s", v.usage)
			}
			v.run(invocation{ts, ts.Value(sandboxKey{}).(*Sandbox), negated}, args)
		}
	}
	testscript.Run(t, testscript.Params{Dir: dir, Cmds: commands, RequireUniqueNames: true, Setup: func(env *testscript.Env) error {
		s := New(env.T().(testing.TB))
		env.Values[sandboxKey{}] = s
		env.Vars = slices.Concat(env.Vars, s.Env, []string{"REPO=" + s.Repo, "ROOT=" + s.Root})
		env.Cd = s.Repo
		return nil
	}})
}

type sandboxKey struct{}

type invocation struct {
	*testscript.TestScript
	sandbox *Sandbox
	negated bool
}

var verbs = map[string]struct {
	usage     string
	minArgs   int
	negatable bool
	run       func(invocation, []string)
}{
	"muster":     {"[!] muster ARG…", 0, true, program("muster")},
	"git":        {"[!] git ARG…", 0, true, program("git")},
	"exits":      {"exits STATUS PROGRAM ARG…", 2, false, invocation.exits},
	"eventually": {"eventually REGEXP PROGRAM ARG…", 2, false, invocation.eventually},
	"field":      {"[!] field PATH VALUE", 2, true, invocation.compareField},
	"capture":    {"capture NAME PATH", 2, false, func(i invocation, args []string) { i.Setenv(args[0], i.field(args[1])) }},
	"fake":       {"fake KIND FLAG…", 1, false, func(i invocation, args []string) { WithFake(args[0], args[1:]...)(i.sandbox) }},
	"prompts":    {"prompts KIND", 1, false, invocation.prompts},
	"cli":        {"cli NAME [untrusting]", 1, false, invocation.cli},
	"settings":   {"settings TOML", 1, false, func(i invocation, args []string) { i.Check(i.sandbox.AddSettings(strings.Join(args, " "))) }},
}

func program(name string) func(invocation, []string) {
	return func(i invocation, args []string) {
		if status := i.status(name, args); (status != 0) != i.negated {
			i.Fatalf("unexpected exit status %d", status)
		}
	}
}

func (i invocation) status(name string, args []string) int {
	err := i.Exec(name, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	i.Check(err)
	return 0
}

func (i invocation) exits(args []string) {
	if status := i.status(args[1], args[2:]); strconv.Itoa(status) != args[0] {
		i.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func (i invocation) eventually(args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	i.Check(err)
	if !testkit.Poll(testkit.Patience, func() bool {
		i.status(args[1], args[2:])
		return pattern.MatchString(i.ReadFile("stdout"))
	}) {
		i.Fatalf("no match for %#q after %v", args[0], testkit.Patience)
	}
}

func (i invocation) field(path string) string {
	document := i.ReadFile("stdout")
	if strings.HasPrefix(path, "error") {
		document = lastLine(i.ReadFile("stderr"))
	}
	value, err := field(document, path)
	i.Check(err)
	return value
}

func (i invocation) compareField(args []string) {
	if value := i.field(args[0]); (value != args[1]) != i.negated {
		i.Fatalf("%s is %q", args[0], value)
	}
}

func (i invocation) prompts(args []string) {
	out := i.Stdout()
	for _, prompt := range i.sandbox.Fake(args[0]).Prompts() {
		fmt.Fprintf(out, "%q\n", prompt)
	}
}

func (i invocation) cli(args []string) {
	at := slices.IndexFunc(clis.All(), func(c clis.CLI) bool { return c.Name == args[0] })
	if at < 0 {
		i.Fatalf("there is no CLI %q", args[0])
	}
	before := len(i.sandbox.Env)
	withCLI(clis.All()[at], !slices.Contains(args, "untrusting"))(i.sandbox)
	for _, pair := range i.sandbox.Env[before:] {
		name, value, _ := strings.Cut(pair, "=")
		i.Setenv(name, value)
	}
}
