package doctor

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/session/agents"
	"muster/panes"
)

const versionBound = 20 * time.Second

// agents checks each kind. Only the one that a run would use has to work.
func (v *visit) agents(ctx context.Context) {
	if v.settings.Kinds == nil {
		v.settings.Kinds = detect.Builtin()
	}
	usual, err := agents.DefaultKind(v.settings, v.env)
	if err != nil {
		v.flag("agent", Failure, err)
	}
	names := v.settings.Kinds.Names()
	details, errs := make([]string, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { details[i], errs[i] = v.describeKind(ctx, v.settings.Kinds[name]) })
	}
	asking.Wait()
	for i, name := range names {
		switch {
		case errs[i] != nil && name == usual:
			v.flag(name, Failure, errs[i])
		case errs[i] != nil:
			v.flag(name, Warning, errs[i])
		case name == usual:
			v.pass(name, "%s, the default", details[i])
		default:
			v.pass(name, "%s", details[i])
		}
	}
}

func (v *visit) describeKind(ctx context.Context, kind detect.Kind) (string, error) {
	command, err := dispatch.Launch{Kind: kind, Dir: v.dir, Env: v.env}.Command()
	if err != nil {
		return "", err
	}
	program := command.Argv[0]
	if _, builtin := detect.Builtin()[kind.Name]; !builtin {
		return program, nil // there is no telling what --version would do to it
	}
	ctx, cancel := context.WithTimeout(ctx, versionBound)
	defer cancel()
	ask := exec.CommandContext(ctx, program, append(kind.Command[1:len(kind.Command):len(kind.Command)], "--version")...)
	ask.Env, ask.WaitDelay = panes.CleanEnv(v.env), time.Second
	printed, err := ask.CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
	if err != nil {
		return "", fault.New(dispatch.NotInstalled, "`%s --version` failed (%w): %s", program, err, lines[0]).WithHint("install it again with `%s`", kind.Install)
	}
	return lines[len(lines)-1] + " at " + program, nil
}
