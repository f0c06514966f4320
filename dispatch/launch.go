package dispatch

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/kballard/go-shellquote"

	"muster/detect"
	"muster/fault"
	"muster/panes"
)

// Permissions is how much an agent may do without asking. The zero value is Ask.
type Permissions string

// The permission levels.
const (
	Ask  Permissions = "ask"  // the CLI's own prompts, which show as blocked
	Work Permissions = "work" // any command, with writes confined
	Full Permissions = "full" // anything
)

// UnmarshalText accepts the name of a level, or nothing for the zero value.
func (p *Permissions) UnmarshalText(text []byte) error {
	level := Permissions(text)
	if !slices.Contains([]Permissions{"", Ask, Work, Full}, level) {
		return fault.New(fault.Usage, "unknown permission level %q", text).WithHint("use ask, work or full")
	}
	*p = level
	return nil
}

// Launch is a request to start an agent. It changes nothing outside TempDir, and
// never the user's configuration of the CLI.
type Launch struct {
	Kind        detect.Kind
	Dir         string
	Model       string
	Effort      string
	Permissions Permissions

	// AnyCommand is for Work when the CLI need not restrain itself, as when muster confines it.
	AnyCommand bool
	// Granted under Work, to a CLI that goes by its own rules.
	Allow        []string // command patterns, where * matches anything
	Writable     []string // directories
	Commands     []string // the project's setup and check, and the programs of its toolchain
	ToolWritable []string // the directories that git and the toolchain write to

	Unattended bool // nobody will answer a dialog
	ToolHooks  bool // `muster hook` hears of each tool call

	TrustedRoot string   // the repository, once the user has trusted it
	Resume      string   // the session to continue
	Args        []string // the user's own, which go last
	Muster      string   // the absolute path of this binary; without it there are no hooks
	TempDir     string   // private to this agent
	Env         []string // the environment that the agent will start from
}

// Command is a program to start in a pane.
type Command struct {
	Argv      []string
	Env       []string // Launch.Env and the kind's additions
	SessionID string   // empty if only a hook will tell
}

// Command returns what to run, having put any files that it needs in TempDir.
func (l Launch) Command() (Command, error) {
	kind := l.Kind
	program, err := l.findProgram()
	if err != nil {
		return Command{}, err
	}
	c := Command{Argv: append([]string{program}, kind.Command[1:]...), Env: slices.Clone(l.Env)}
	add := func(template []string, name, value string) {
		if value != "" {
			c.Argv = append(c.Argv, expand(template, name, value)...)
		}
	}
	switch {
	case l.Resume != "" && len(kind.Resume) > 0:
		c.SessionID = l.Resume
		add(kind.Resume, "session", c.SessionID)
	case len(kind.Session) > 0 && !l.choosesSession():
		c.SessionID = uuid.NewString()
		add(kind.Session, "session", c.SessionID)
	}
	c.Argv = append(c.Argv, kind.Args...)
	add(kind.Model, "model", l.Model)
	add(kind.Effort, "effort", l.Effort)
	add(kind.Trust, "root", l.TrustedRoot)
	if l.Unattended {
		c.Argv = append(c.Argv, kind.Unattended...)
	}
	if err := l.grant(&c); err != nil {
		return Command{}, err
	}
	hooks, err := l.hookArgs()
	c.Argv = slices.Concat(c.Argv, hooks, l.Args)
	return c, err
}

// choosesSession reports whether the user's arguments pick a conversation, which
// a new session id would contradict.
func (l Launch) choosesSession() bool {
	flags := []string{"--continue", "-c", "--resume", "-r", l.Kind.Session[0]}
	return slices.ContainsFunc(slices.Concat(l.Kind.Command, l.Args), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, flag)
	})
}

// findProgram searches the agent's PATH, which need not be this process's.
func (l Launch) findProgram() (string, error) {
	if len(l.Kind.Command) == 0 {
		return "", fault.New(detect.InvalidKind, "agent %q has no command", l.Kind.Name)
	}
	name := l.Kind.Command[0]
	if program, err := panes.LookPath(name, l.Dir, l.Env); err == nil {
		return program, nil
	}
	missing := fault.New(NotInstalled, "agent %s is not installed: found no program %q", l.Kind.Name, name)
	if l.Kind.Install == "" {
		return "", missing.WithHint("install it, or correct agents.%s.command in the settings", l.Kind.Name)
	}
	return "", missing.WithHint("install it with `%s`", l.Kind.Install)
}

func (l Launch) grant(c *Command) error {
	grants := l.Kind.Permissions
	switch cmp.Or(l.Permissions, Ask) {
	case Ask:
		c.Argv = append(c.Argv, grants.Ask...)
		return nil
	case Full:
		c.Argv = append(c.Argv, grants.Full...)
		return nil
	case Work:
		if l.AnyCommand && len(grants.Confined) > 0 {
			c.Argv = append(c.Argv, grants.Confined...)
			return nil
		}
		c.Argv = append(c.Argv, grants.Work...)
	default:
		return new(Permissions).UnmarshalText([]byte(l.Permissions))
	}
	sandbox := slices.Clone(l.ToolWritable)
	if l.TempDir != "" && len(grants.Env) > 0 {
		cache := filepath.Join(l.TempDir, "cache")
		if err := os.MkdirAll(cache, 0o700); err != nil {
			return err
		}
		sandbox = append(sandbox, cache)
		c.Env = append(c.Env, expand(grants.Env, "cache", cache)...)
	}
	c.Argv = slices.Concat(c.Argv,
		expand(grants.Allow, "command", l.allowed()...),
		expand(grants.Writable, "dir", l.Writable...),
		expand(grants.SandboxWritable, "dir", sandbox...))
	return nil
}

// allowed lists the command patterns that Work grants. A CLI judges each part of
// a compound command alone, so the project's commands are granted part by part.
func (l Launch) allowed() []string {
	patterns := []string{"muster finish *"}
	if l.Muster != "" {
		patterns = append(patterns, l.Muster+" finish *", shellquote.Join(l.Muster)+" finish *")
	}
	separator := regexp.MustCompile(`&&|[|;\n]`)
	for _, command := range l.Commands {
		for _, part := range separator.Split(command, -1) {
			if part = strings.TrimSpace(part); part != "" {
				patterns = append(patterns, part, part+" *")
			}
		}
	}
	return append(slices.Compact(patterns), l.Allow...)
}

// expand fills in a template once for each value.
func expand(template []string, name string, values ...string) []string {
	var args []string
	for _, value := range values {
		fill := strings.NewReplacer("{"+name+"}", value, "{"+name+":quoted}", encode(value))
		for _, arg := range template {
			args = append(args, fill.Replace(arg))
		}
	}
	return args
}

// encode returns a JSON string with no needless escapes, which is
// also valid TOML and JavaScript.
func encode(value string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)                                                         // a string always encodes
	return strings.ReplaceAll(strings.TrimSuffix(b.String(), "\n"), "\x7f", `\u007f`) // which TOML refuses bare
}
