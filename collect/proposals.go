package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"muster/fault"
	"muster/worktree"
)

// Limits on proposals: bytes, and for MaxProposed the length of each list.
const (
	MaxProposals = 96 << 10
	MaxNote      = 2000
	MaxProposed  = 50
	maxTitle     = 200
)

// Proposals are what an agent asks muster to put on the board.
type Proposals struct {
	Tasks     []ProposedTask     `json:"tasks,omitempty"     yaml:"tasks,omitempty"`
	Changes   []ProposedChange   `json:"changes,omitempty"   yaml:"changes,omitempty"`
	Questions []ProposedQuestion `json:"questions,omitempty" yaml:"questions,omitempty"`
	// Guidance adds lines to the project's standing guidance, and DropGuidance removes some.
	Guidance     []string `json:"guidance,omitempty"      yaml:"guidance,omitempty"`
	DropGuidance []string `json:"drop_guidance,omitempty" yaml:"drop_guidance,omitempty"`
	// Note replaces what the role is reminded of at its next tick.
	Note string `json:"note,omitempty" yaml:"note,omitempty"`
}

// ProposedTask is a new task.
type ProposedTask struct {
	// Key lets a later task of the same result name this one in After, beside ids from the board.
	Key         string   `json:"key,omitempty"         yaml:"key,omitempty"`
	Title       string   `json:"title"                 yaml:"title"`
	Role        string   `json:"role,omitempty"        yaml:"role,omitempty"`
	Description string   `json:"description,omitempty" yaml:"description,omitempty"`
	Criteria    []string `json:"criteria,omitempty"    yaml:"criteria,omitempty"`
	Checks      []string `json:"checks,omitempty"      yaml:"checks,omitempty"`
	Files       []string `json:"files,omitempty"       yaml:"files,omitempty"`
	After       []string `json:"after,omitempty"       yaml:"after,omitempty"`
	Tier        string   `json:"tier,omitempty"        yaml:"tier,omitempty"`
	Priority    int      `json:"priority,omitempty"    yaml:"priority,omitempty"`
}

// ProposedChange reorders or shelves a task that has not started.
type ProposedChange struct {
	Task     string `json:"task"               yaml:"task"`
	Priority *int   `json:"priority,omitempty" yaml:"priority,omitempty"`
	Shelve   bool   `json:"shelve,omitempty"   yaml:"shelve,omitempty"`
	Reason   string `json:"reason"             yaml:"reason"`
}

// ProposedQuestion is for a person, and holds nothing up.
type ProposedQuestion struct {
	Text    string   `json:"text"              yaml:"text"`
	Options []string `json:"options,omitempty" yaml:"options,omitempty"`
}

// Powers are what a role may propose beyond tasks, questions and its note.
type Powers struct {
	Changes  bool `json:"changes,omitempty"`
	Guidance bool `json:"guidance,omitempty"`
}

// ParseProposals reads one JSON object. Its values are validated with the result.
func ParseProposals(text string) (p Proposals, _ error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&p)
	if err == nil && strings.Trim(text[decoder.InputOffset():], " \t\r\n") != "" {
		err = errors.New("there is more after the first object")
	}
	if err != nil {
		return p, fault.New(Invalid, "the proposals are malformed: %.300s", line(strings.ReplaceAll(err.Error(), "collect.", ""))).
			WithHint("write one JSON object with only the keys that the briefing shows")
	}
	return p, nil
}

// Proposed returns the proposals in a run's result, as a commit has it.
func Proposed(ctx context.Context, repo *worktree.Repo, commit, run string) (Proposals, error) {
	file, err := repo.ReadFile(ctx, commit, Path(run), MaxFile)
	if err != nil {
		return Proposals{}, err
	}
	found, err := decode(file)
	return found.Proposals, err
}

// Substantial reports whether the proposals are work in themselves. A note is not.
func (p Proposals) Substantial() bool {
	return len(p.Tasks)+len(p.Changes)+len(p.Questions)+len(p.Guidance)+len(p.DropGuidance) > 0
}

// Within fails if the proposals need a power that is not given.
func (p Proposals) Within(powers Powers) error {
	switch {
	case len(p.Changes) > 0 && !powers.Changes:
		return fault.New(Invalid, "this role may not change tasks").WithHint("leave out changes, or ask a question")
	case len(p.Guidance)+len(p.DropGuidance) > 0 && !powers.Guidance:
		return fault.New(Invalid, "this role may not change the standing guidance").WithHint("leave it out, or put it in your note")
	}
	return nil
}

func (p Proposals) validate() error {
	if most := max(len(p.Tasks), len(p.Changes), len(p.Questions), len(p.Guidance), len(p.DropGuidance)); most > MaxProposed {
		return fault.New(fault.TooLarge, "a list of proposals has %d entries; the limit is %d", most, MaxProposed).WithHint("keep those that matter most")
	}
	if len(p.Note) > MaxNote {
		return fault.New(fault.TooLarge, "the note has %d bytes; the limit is %d", len(p.Note), MaxNote).WithHint("keep only what your next tick needs")
	}
	for i, t := range p.Tasks {
		if problem := t.problem(p.Tasks[:i], p.Tasks[i:]); problem != "" {
			return fault.New(Invalid, "proposed task %d (%.60q) %s", i+1, t.Title, problem).WithHint("correct the file, then run this again")
		}
	}
	for i, c := range p.Changes {
		if c.Task == "" || c.Reason == "" || c.Priority == nil && !c.Shelve {
			return fault.New(Invalid, "proposed change %d is incomplete", i+1).WithHint("give task, reason, and priority or shelve")
		}
	}
	if slices.ContainsFunc(p.Questions, func(q ProposedQuestion) bool { return q.Text == "" }) {
		return fault.New(Invalid, "a proposed question has no text").WithHint("give it one, or leave it out")
	}
	return nil
}

func (t ProposedTask) problem(earlier, rest []ProposedTask) string {
	switch {
	case t.Title == "" || len(t.Title) > maxTitle:
		return "needs a title of at most 200 bytes"
	case !slices.Contains([]string{"feature", "bugfix", "plan"}, cmp.Or(t.Role, "feature")):
		return "has a role that is not feature, bugfix or plan"
	case !slices.Contains([]string{"", "low", "medium", "high"}, t.Tier):
		return "has a tier that is not low, medium or high"
	case t.Key != "" && slices.ContainsFunc(earlier, func(other ProposedTask) bool { return other.Key == t.Key }):
		return "has the key of an earlier one"
	case slices.ContainsFunc(rest, func(other ProposedTask) bool { return slices.Contains(t.After, other.Key) }):
		return "comes after one that is not listed before it"
	}
	return ""
}

func (p Proposals) tidy() Proposals {
	p.Tasks, p.Changes, p.Questions = copyOf(p.Tasks), copyOf(p.Changes), copyOf(p.Questions)
	for i := range p.Tasks {
		t := &p.Tasks[i]
		t.Key, t.Title, t.Description = line(t.Key), line(t.Title), strings.TrimSpace(plain(t.Description))
		t.Criteria, t.Checks, t.Files, t.After = lines(t.Criteria), lines(t.Checks), lines(t.Files), lines(t.After)
	}
	for i, c := range p.Changes {
		p.Changes[i].Task, p.Changes[i].Reason = line(c.Task), line(c.Reason)
	}
	for i, q := range p.Questions {
		p.Questions[i] = ProposedQuestion{strings.TrimSpace(plain(q.Text)), lines(q.Options)}
	}
	p.Guidance, p.DropGuidance, p.Note = lines(p.Guidance), lines(p.DropGuidance), strings.TrimSpace(plain(p.Note))
	return p
}

// copyOf is nil for an empty list, as that is what reads back from a file.
func copyOf[T any](list []T) []T { return append([]T(nil), list...) }

func line(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }

// lines makes each text one line, and drops the empty ones.
func lines(texts []string) (tidy []string) {
	for _, text := range texts {
		if text = line(text); text != "" {
			tidy = append(tidy, text)
		}
	}
	return tidy
}
