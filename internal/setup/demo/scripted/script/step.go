package script

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"muster/internal/site/shell"
)

// Action is what a step does. Verbs that only run commands, such as commit and
// finish, become Shell steps.
type Action int

// The actions, and the fields of Step that each uses.
const (
	Say        Action = iota // Text
	Shell                    // Text
	Read                     // Path
	Write                    // Path, Text
	Edit                     // Path, Old, Text
	Resolve                  // none: see Resolutions
	Sleep                    // Duration
	Stream                   // Duration
	Background               // Duration
	Ask                      // Text
	Permission               // Text
	Fail                     // Failure, and N, which is 0 for always
	Exit                     // N
)

// Step is one thing that an agent does.
type Step struct {
	Action          Action
	Text, Path, Old string
	Duration        time.Duration
	Failure         Failure
	N               int
}

// Failure is a way for a call to a model to go wrong.
type Failure struct {
	Status  int // HTTP status, or 0 for a stream that is cut short
	Type    string
	Message string
}

var failures = map[string]Failure{
	"rate_limit":  {429, "rate_limit_error", "rate limit reached"},
	"usage_limit": {429, "rate_limit_error", "usage limit reached; try again in 3s"},
	"auth":        {401, "authentication_error", "invalid API key"},
	"server":      {500, "api_error", "internal server error"},
	"request":     {400, "invalid_request_error", "invalid request"},
	"drop":        {0, "connection_error", "the stream was cut short"},
}

// verb turns the rest of a line into steps. muster is the program as a shell word.
type verb func(rest, muster string) ([]Step, error)

func verbs() map[string]verb {
	return map[string]verb{
		"say": text(Say), "sh": text(Shell), "ask": text(Ask), "permission": text(Permission),
		"sleep": timed(Sleep), "stream": timed(Stream), "background": timed(Background),
		"write": write, "edit": edit, "error": fail, "exit": exit,
		"resolve": func(_, _ string) ([]Step, error) { return []Step{{Action: Resolve}}, nil },
		"read":    func(path, _ string) ([]Step, error) { return []Step{{Action: Read, Path: path}}, nil },
		"rm":      func(path, _ string) ([]Step, error) { return []Step{command("git", "rm", path)}, nil },
		"commit": func(message, _ string) ([]Step, error) {
			return []Step{command("git", "add", "-A"), command("git", "commit", "-m", message)}, nil
		},
		"finish": func(rest, muster string) ([]Step, error) {
			status, summary, _ := strings.Cut(rest, " ")
			return []Step{command(muster, "finish", "--status", status, "--summary", summary)}, nil
		},
		"propose": propose,
		"approve": verdict("approve"), "reject": verdict("reject"),
	}
}

func parse(body, muster string) ([]Step, error) {
	var steps []Step
	known := verbs()
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(strings.TrimLeft(line, "> \t")) // a briefing may quote the task
		if line == "" || line[0] == '#' {
			continue
		}
		name, rest, _ := strings.Cut(line, " ")
		if known[name] == nil {
			return nil, fmt.Errorf("script line %q: unknown step %q", line, name)
		}
		more, err := known[name](strings.TrimSpace(rest), muster)
		if err != nil {
			return nil, fmt.Errorf("script line %q: %w", line, err)
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

func command(program string, args ...string) Step {
	return Step{Action: Shell, Text: program + " " + shell.Quote(args...)}
}

func text(action Action) verb {
	return func(rest, _ string) ([]Step, error) {
		if rest == "" {
			return nil, errors.New("the step needs some text")
		}
		return []Step{{Action: action, Text: rest}}, nil
	}
}

func timed(action Action) verb {
	return func(rest, _ string) ([]Step, error) {
		d, err := time.ParseDuration(rest)
		return []Step{{Action: action, Duration: d}}, err
	}
}

func verdict(name string) verb {
	return func(summary, muster string) ([]Step, error) {
		if summary == "" {
			summary = "The scripted verdict is " + name
		}
		return []Step{command(muster, "finish", "--status", "done", "--summary", summary, "--verdict", name)}, nil
	}
}

// propose writes its file where git ignores it, as a briefing asks.
func propose(proposals, muster string) ([]Step, error) {
	const path = briefDir + "proposals.json"
	return []Step{
		{Action: Write, Path: path, Text: proposals + "\n"},
		command(muster, "finish", "--status", "done", "--summary", "Made its proposals", "--propose", path),
	}, nil
}

func unescape(s string) string {
	return strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`).Replace(s)
}

func write(rest, _ string) ([]Step, error) {
	path, content, _ := strings.Cut(rest, " ")
	if path == "" {
		return nil, errors.New("want write PATH TEXT")
	}
	return []Step{{Action: Write, Path: path, Text: unescape(content) + "\n"}}, nil
}

func edit(rest, _ string) ([]Step, error) {
	path, change, _ := strings.Cut(rest, " ")
	before, after, ok := strings.Cut(change, " => ")
	if !ok {
		return nil, errors.New("want edit PATH OLD => NEW")
	}
	return []Step{{Action: Edit, Path: path, Old: unescape(before), Text: unescape(after)}}, nil
}

func fail(rest, _ string) ([]Step, error) {
	kind, times, _ := strings.Cut(rest, " ")
	failure, ok := failures[kind]
	if !ok {
		return nil, errors.New("want rate_limit, usage_limit, auth, server, request or drop")
	}
	n, err := optionalNumber(times)
	return []Step{{Action: Fail, Failure: failure, N: n}}, err
}

func exit(code, _ string) ([]Step, error) {
	n, err := optionalNumber(code)
	return []Step{{Action: Exit, N: n}}, err
}

func optionalNumber(s string) (int, error) {
	if s == "" {
		return 0, nil
	}
	return strconv.Atoi(s)
}
