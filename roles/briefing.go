// Package roles says what an agent is asked to do, and which agent is asked:
// role prompts, the briefing that is built from them, and seats and tiers.
package roles

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"muster/fault"
)

// The roles of the run lifecycle.
const (
	Coder    = "coder"
	Reviewer = "reviewer"
	Fixer    = "fixer"
)

// NotFound means that no role has the name.
const NotFound fault.Code = "role_not_found"

//go:embed prompts/*.md briefing.tmpl
var files embed.FS

var briefingTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(files, "briefing.tmpl"))
})

// Limits is what restrains an agent's commands, which its briefing has to describe.
type Limits int

// The limits.
const (
	// Unlimited means that muster restrains nothing.
	Unlimited Limits = iota
	// Confined means that any command runs, and muster refuses writes outside the task.
	Confined
	// Listed means that the CLI's own rules serve instead, and may deny commands.
	Listed
)

// Confines reports whether l is Confined, for the template.
func (l Limits) Confines() bool { return l == Confined }

// Lists reports whether l is Listed, for the template.
func (l Limits) Lists() bool { return l == Listed }

// Briefing is everything that an agent is told for one turn.
type Briefing struct {
	Role         string
	Instructions string
	Title        string
	// Task and Context are Markdown: the task's own text, and what muster knows that bears on it.
	Task    string
	Context string
	// Message is what a later turn adds: findings, feedback or a reminder.
	Message string

	Worktree string
	Branch   string
	Start    string
	// Folder is where in the repository the user was; empty at the top.
	Folder string
	Setup  string
	Check  string
	// Muster is the binary's absolute path, quoted for a shell, as some agents reset PATH.
	Muster string
	// Notes is an ignored file in which the agent may write its result's body.
	Notes string
	// Proposals is such a file for what it proposes, if its role may.
	Proposals string
	// Advises is set if it is to change no code. It may be let change tasks, or the standing guidance.
	Advises, ChangesTasks, Guides bool

	Limits       Limits
	Attended     bool
	NeedsVerdict bool
}

// Probes reports whether the agent only gives its opinion on another's question.
func (b Briefing) Probes() bool { return b.Role == ResearchProbe || b.Role == PremiseProbe }

// ChangesNothing reports whether the agent is to leave the repository as it found it.
func (b Briefing) ChangesNothing() bool { return b.NeedsVerdict || b.Advises || b.Probes() }

// Text renders the briefing as Markdown.
func (b Briefing) Text() (string, error) {
	var text strings.Builder
	err := briefingTemplate().Execute(&text, b)
	return text.String(), err
}

// Quote fences text that a command or another agent wrote, so that it reads as data.
func Quote(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
