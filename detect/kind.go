package detect

import (
	"fmt"
	"regexp"
	"slices"
)

// Kind describes one agent CLI. Only Command is required, for a program that
// takes bracketed paste and reports its state by OSC 7501.
//
// Argument lists are templates: {name} stands for a value, and {name:quoted} for
// the same as a JSON or TOML string.
type Kind struct {
	Name string `toml:"-" json:"name"`
	Like string `toml:"like,omitempty" json:"like,omitempty"` // a built-in kind that supplies the keys left out

	Command   []string `toml:"command,omitempty" json:"command"`
	Install   string   `toml:"install,omitempty" json:"install,omitempty"`     // the command that installs it
	Processes []string `toml:"processes,omitempty" json:"processes,omitempty"` // program names or package paths that it runs as

	Args    []string `toml:"args,omitempty" json:"args,omitempty"`       // given at every launch
	Session []string `toml:"session,omitempty" json:"session,omitempty"` // starts a new conversation with the id {session}
	Resume  []string `toml:"resume,omitempty" json:"resume,omitempty"`   // continues {session}
	Model   []string `toml:"model,omitempty" json:"model,omitempty"`     // {model}
	Effort  []string `toml:"effort,omitempty" json:"effort,omitempty"`   // {effort}
	Trust   []string `toml:"trust,omitempty" json:"trust,omitempty"`     // trusts {root} for this launch alone

	Unattended []string `toml:"unattended,omitempty" json:"unattended,omitempty"` // turns off the tools that need a person

	// Instructions are the files of a checkout that it reads unasked. Those that git ignores are copied into
	// its worktrees. A bare name counts in any folder, and a path with a slash is a file or folder from the top.
	Instructions []string `toml:"instructions,omitempty" json:"instructions,omitempty"`

	// State are the folders and files that it must be able to write when it is confined. One may start with
	// ~ or ${NAME:-default}. Watched are its settings and hooks, within the first of them.
	State    []string `toml:"state,omitempty" json:"state,omitempty"`
	Watched  []string `toml:"watched,omitempty" json:"watched,omitempty"`
	HomeFile HomeFile `toml:"home_file,omitempty" json:"home_file,omitzero"`

	Permissions Grants   `toml:"permissions,omitempty" json:"permissions,omitzero"`
	Hooks       Hooks    `toml:"hooks,omitempty" json:"hooks,omitzero"`
	Composer    Composer `toml:"composer,omitempty" json:"composer,omitzero"`
	Rules       []Rule   `toml:"rules,omitempty" json:"rules,omitempty"`
}

// HomeFile is state that a CLI keeps as JSON directly in the home folder, and replaces by rename.
type HomeFile struct {
	Path string `toml:"path,omitempty" json:"path,omitempty"`
	// MovedBy is the variable that names another folder for it, and for the first of State.
	MovedBy string `toml:"moved_by,omitempty" json:"moved_by,omitempty"`
}

// Grants holds the arguments for each permission level. Those after Confined go
// with Work, once for each value.
type Grants struct {
	Ask  []string `toml:"ask,omitempty" json:"ask,omitempty"`
	Work []string `toml:"work,omitempty" json:"work,omitempty"`
	Full []string `toml:"full,omitempty" json:"full,omitempty"`
	// Confined, if it is set, lets any command run. It replaces Work unless muster cannot confine the agent.
	Confined []string `toml:"confined,omitempty" json:"confined,omitempty"`

	Allow           []string `toml:"allow,omitempty" json:"allow,omitempty"`                       // lets it run {command}, where * matches anything
	Writable        []string `toml:"writable,omitempty" json:"writable,omitempty"`                 // lets it edit under {dir}
	SandboxWritable []string `toml:"sandbox_writable,omitempty" json:"sandbox_writable,omitempty"` // lets its commands write git's files or caches in {dir}
	Env             []string `toml:"env,omitempty" json:"env,omitempty"`                           // NAME=value, where {cache} is a private directory
}

// HookStyle names a way to give a CLI hooks for one launch.
type HookStyle string

// The hook styles.
const (
	ClaudeHooks HookStyle = "claude" // JSON in --settings
	CodexHooks  HookStyle = "codex"  // -c overrides, with their hashes
	PiHooks     HookStyle = "pi"     // an extension given with -e
	NoHooks     HookStyle = "none"
)

// Hooks says how to install a CLI's hooks, and what its events mean.
type Hooks struct {
	Style  HookStyle         `toml:"style,omitempty" json:"style,omitempty"`
	Events map[string]Moment `toml:"events,omitempty" json:"events,omitempty"`
	// Tools are the events before and after a tool call, by which muster explains refusals and watches settings.
	Tools []string `toml:"tools,omitempty" json:"tools,omitempty"`
	// Approve goes with permissions.confined, for a CLI that still asks about some commands. The hook for
	// an ask then answers in place of a dialog: yes if one of these matches its payload, and otherwise no.
	Approve []string `toml:"approve,omitempty" json:"approve,omitempty"`
}

// Composer finds the box that prompts are typed in, by patterns for single rows.
// A kind has one if Bottom is set.
type Composer struct {
	Top    string `toml:"top,omitempty" json:"top,omitempty"`       // the row above it
	Prompt string `toml:"prompt,omitempty" json:"prompt,omitempty"` // the mark that opens its first row; a group in it counts as a draft
	Bottom string `toml:"bottom,omitempty" json:"bottom,omitempty"` // the row below it
	Menu   string `toml:"menu,omitempty" json:"menu,omitempty"`     // a row that shows the box to be a menu
	Noise  string `toml:"noise,omitempty" json:"noise,omitempty"`   // decoration, which reads as a space
	Cursor bool   `toml:"cursor,omitempty" json:"cursor,omitempty"` // it holds the visible cursor

	// Erase is a key that deletes part of a draft and does nothing else. It is for a
	// CLI that puts an interrupted prompt back in its composer.
	Erase string `toml:"erase,omitempty" json:"erase,omitempty"`

	// WarmupMS is how long it must stand at startup to prove readiness, when no
	// report or hook does.
	WarmupMS int `toml:"warmup_ms,omitempty" json:"warmup_ms,omitempty"`
}

// Region is the part of the screen that a rule reads.
type Region string

// The regions. A rule for the whole screen applies only while no composer shows,
// so that words in a conversation cannot pass for a dialog.
const (
	WholeScreen Region = ""
	Footer      Region = "footer" // the composer's frame and the rows below it
	LastBlock   Region = "last"   // the paragraph above the composer
)

// Rule gives a status to a screen. The first that matches wins, and its first
// group, or else its whole match, is the detail.
type Rule struct {
	Status Status `toml:"status" json:"status"`
	Reason Reason `toml:"reason,omitempty" json:"reason,omitempty"`
	Region Region `toml:"region,omitempty" json:"region,omitempty"`
	Match  string `toml:"match" json:"match"`
}

// interruptedRule is the reason that marks an idle rule as the notice after Esc.
const interruptedRule = Reason(Interrupted)

// validate returns an error that starts with the bad key.
func (k Kind) validate() error {
	if len(k.Command) == 0 || k.Command[0] == "" {
		return fmt.Errorf("command: agent %q has no program to run", k.Name)
	}
	if err := oneOf("hooks.style", k.Hooks.Style, "", ClaudeHooks, CodexHooks, PiHooks, NoHooks); err != nil {
		return err
	}
	for event, moment := range k.Hooks.Events {
		if err := oneOf("hooks.events."+event, moment, OnStart, OnSubmit, OnWork, OnAsk, OnStop, OnInterrupt, OnFail); err != nil {
			return err
		}
	}
	for i, pattern := range k.Hooks.Approve {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("hooks.approve[%d]: %w", i, err)
		}
	}
	if c := k.Composer; c != (Composer{}) && (c.Bottom == "" || c.Top+c.Prompt == "") {
		return fmt.Errorf("composer: needs bottom, and top or prompt; got %+v", c)
	}
	for i, rule := range k.Rules {
		key := fmt.Sprintf("rules[%d].", i)
		if err := oneOf(key+"status", rule.Status, Idle, Working, Blocked, Error); err != nil {
			return err
		}
		if err := oneOf(key+"region", rule.Region, WholeScreen, Footer, LastBlock); err != nil {
			return err
		}
		if rule.Match == "" {
			return fmt.Errorf("%smatch: is empty", key)
		}
	}
	_, err := compile(k)
	return err
}

func oneOf[T ~string](key string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s: %q is not one of %q", key, value, allowed)
}
