// Package briefing gathers what a role is told about a task: its prompt, the task's text,
// its epic, the charter and any attachments. It starts nothing.
package briefing

import (
	"cmp"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/work/charter"
	"muster/roles"
	"muster/worktree"
)

// Writer writes one repository's briefings. It is safe for concurrent use.
type Writer struct {
	Board *board.Board
	// Binary is the muster that an agent is told to finish with.
	Binary string
	// Attachments is the folder of the files that people have attached to requests.
	Attachments string

	mu       sync.Mutex
	lastGood roles.Catalog
}

// Roles reads the roles afresh from the user's checkout. After a bad edit the last
// good ones serve, and the error is returned beside them.
func (w *Writer) Roles() (roles.Catalog, error) {
	fresh, err := roles.Load(w.Board.Root())
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil || w.lastGood == nil {
		w.lastGood = fresh
	}
	return w.lastGood, err
}

// Role returns one role.
func (w *Writer) Role(name string) (roles.Role, error) {
	all, problem := w.Roles()
	role, err := all.Get(name)
	if err != nil {
		return role, cmp.Or(problem, err)
	}
	return role, nil
}

// Briefing is what a role is told in a run on a task, before what its turn adds.
func (w *Writer) Briefing(t task.Task, tree worktree.Worktree, roleName, run string, settings config.Settings) (roles.Briefing, error) {
	role, err := w.Role(roleName)
	powers := charter.PowersOf(roleName)
	b := roles.Briefing{
		Role: roleName, Instructions: role.Instructions, Title: t.Title, Task: TaskText(t),
		Context:  strings.TrimSpace(w.epicText(t) + "\n\n" + charter.Context(w.Board, role, t.ID)),
		Worktree: tree.Path, Branch: tree.Branch, Start: t.Start,
		Setup: settings.Setup, Check: settings.CheckCommand(), Muster: shellquote.Join(w.Binary),
		Notes:   worktree.BriefDir + "/" + run + "-notes.txt",
		Advises: role.Advises, ChangesTasks: powers.Changes, Guides: powers.Guidance,
	}
	if role.Kind != "" {
		b.Proposals = worktree.BriefDir + "/" + run + "-proposals.json"
	}
	return b, err
}
