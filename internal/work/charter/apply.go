package charter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/collect"
	"muster/internal/board"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/question"
	"muster/roles"
)

// Proposal is what one turn of a run proposed.
type Proposal struct {
	collect.Proposals
	Run record.Run
	// From is the run's task.
	From task.Task
	// Check and Allow are the commands that a person has approved.
	Check string
	Allow []string
}

// Apply puts a proposal on the board, and says in a line each what it did. Doing
// so again adds nothing.
func Apply(b *board.Board, p Proposal) (account []string, err error) {
	if err := p.Within(PowersOf(p.Run.Role)); err != nil {
		return []string{"its proposals are left out: " + err.Error()}, nil //nolint:nilerr // the agent's fault is no reason to stop the task
	}
	err = b.Batch(func(tx *board.Tx) error {
		a := &applier{Proposal: p, tx: tx}
		err := cmp.Or(a.addTasks(), a.changeTasks(), a.guide())
		if account = a.account; err != nil || p.Note == "" {
			return err
		}
		return tx.SetDoc(Note(p.Run.Role), p.Note+"\n")
	})
	if err != nil || len(p.Questions) == 0 {
		return account, err
	}
	asked, _ := questionfile.List(b) // a file that cannot be read costs at most a repeat
	for _, proposed := range p.Questions {
		text, details, _ := strings.Cut(proposed.Text, "\n")
		if slices.ContainsFunc(asked, func(q question.Question) bool { return question.Same(q.Text, text) }) {
			continue
		}
		for _, option := range proposed.Options {
			details += "\n- " + option
		}
		q, err := questionfile.File(b, question.Question{Text: text, Details: strings.TrimSpace(details), Status: question.Open, Run: p.Run.ID, Role: p.Run.Role})
		if err != nil {
			return account, err
		}
		account = append(account, fmt.Sprintf("asks question %d: %s", q.ID, q.Text))
	}
	return account, nil
}

type applier struct {
	Proposal
	tx      *board.Tx
	account []string
}

func (a *applier) tell(format string, args ...any) {
	a.account = append(a.account, fmt.Sprintf(format, args...))
}

func (a *applier) addTasks() error {
	if len(a.Tasks) == 0 {
		return nil
	}
	all, err := a.tx.Tasks()
	if err != nil {
		return err
	}
	ids := map[string]string{}
	for i, proposed := range a.Tasks {
		t := a.task(proposed, i)
		if twin := slices.IndexFunc(all, func(other task.Task) bool {
			return other.Source == t.Source || other.ID != a.From.ID && !other.Hidden && !other.Status.Closed() && other.Status != task.Icebox &&
				strings.EqualFold(other.Title, t.Title) && other.Description == t.Description
		}); twin >= 0 {
			ids[proposed.Key] = all[twin].ID
			continue
		}
		for _, name := range proposed.After {
			if before, err := a.tx.Task(cmp.Or(ids[name], name)); err != nil || before.Status == task.Cancelled {
				a.tell("%q cannot come after %q, which is not on the board", t.Title, name)
			} else if !slices.Contains(t.After, before.ID) && !before.Hidden {
				t.After = append(t.After, before.ID)
			}
		}
		if t, err = a.tx.Add(t); err != nil {
			return err
		}
		ids[proposed.Key] = t.ID
		a.tell("filed %s for %s: %s", t.ID, t.Role, t.Title)
	}
	return nil
}

func (a *applier) task(p collect.ProposedTask, index int) task.Task {
	t := task.Task{
		Title: p.Title, Role: cmp.Or(p.Role, roles.Feature), Description: p.Description, Criteria: slices.Clone(p.Criteria), Files: p.Files,
		Tier: p.Tier, Priority: p.Priority, Base: a.From.Base, Epic: a.From.Epic,
		Source: task.Source{Plan: proposedBy(a.From.ID), Key: fmt.Sprintf("%s/%d/%d", a.Run.ID, a.Run.Turn, index+1)},
	}
	if t.Role == roles.Plan && a.Run.Role == roles.Plan {
		t.Role = roles.Feature // or planning need never end
	}
	for _, command := range p.Checks {
		if command == a.Check || Allowed(command, a.Allow) {
			t.Checks = append(t.Checks, task.Check{Run: command})
		} else {
			t.Criteria = append(t.Criteria, "`` "+command+" `` would succeed (an agent proposed this command, so muster runs it only if a person makes it a check)")
		}
	}
	return t
}

// Allowed reports whether a command matches a pattern, in which * stands for plain
// arguments: nothing by which a shell would run or write anything more.
func Allowed(command string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		plain := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, "[^;&|<>$`()\\\\\n\r]*")
		matched, _ := regexp.MatchString(`\A`+plain+`\z`, command)
		return matched
	})
}

func (a *applier) changeTasks() error {
	for _, change := range a.Changes {
		if t, err := a.tx.Task(change.Task); err != nil || !t.Status.Unstarted() || t.Branch != "" || t.Hidden {
			a.tell("leaves %s alone, as it is not in the backlog", change.Task)
			continue
		}
		what := "shelved"
		if !change.Shelve {
			what = fmt.Sprintf("set priority %d on", *change.Priority)
		}
		if _, err := a.tx.Update(change.Task, func(t *task.Task) error {
			if note := fmt.Sprintf("The %s (%s) %s this: %s", a.Run.Role, a.Run.ID, what, change.Reason); !strings.Contains(t.Notes, note) {
				t.Notes = strings.TrimSpace(t.Notes + "\n\n" + note)
			}
			if change.Shelve {
				t.Status = task.Icebox
			} else {
				t.Priority = *change.Priority
			}
			return nil
		}); err != nil {
			return err
		}
		a.tell("%s %s: %s", what, change.Task, change.Reason)
	}
	return nil
}

func (a *applier) guide() error {
	if len(a.Guidance)+len(a.DropGuidance) == 0 {
		return nil
	}
	text, err := a.tx.Doc(Guidance)
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(strings.TrimSpace(text) + "\n"))
	for _, drop := range a.DropGuidance {
		before := len(lines)
		if lines = slices.DeleteFunc(lines, func(line string) bool { return question.Same(line, drop) }); len(lines) < before {
			a.tell("dropped the guidance: %s", drop)
		}
	}
	for _, add := range a.Guidance {
		if !slices.ContainsFunc(lines, func(line string) bool { return question.Same(line, add) }) {
			lines = append(lines, "- "+add+"\n")
			a.tell("added the guidance: %s", add)
		}
	}
	return a.tx.SetDoc(Guidance, strings.TrimLeft(strings.Join(lines, ""), "\n"))
}
