package fleet

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"muster/internal/api"
	"muster/internal/charter"
	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/task"
	"muster/roles"
	"muster/worktree"
)

// catalog keeps the last good roles.
type catalog struct {
	mu       sync.Mutex
	lastGood roles.Catalog
}

// Roles reads the roles afresh from the user's checkout. After a bad edit the last
// good ones serve, and the error is returned beside them.
func (f *Fleet) Roles() (roles.Catalog, error) {
	fresh, err := roles.Load(f.Repo.Root)
	f.catalog.mu.Lock()
	defer f.catalog.mu.Unlock()
	if err == nil || f.catalog.lastGood == nil {
		f.catalog.lastGood = fresh
	}
	return f.catalog.lastGood, err
}

func (f *Fleet) role(name string) (roles.Role, error) {
	all, problem := f.Roles()
	role, err := all.Get(name)
	if err != nil {
		return role, cmp.Or(problem, err)
	}
	return role, nil
}

// authorSeat finds who fills the seat of a task's role, at the task's tier or else the role's.
func (f *Fleet) authorSeat(settings config.Settings, env environ.Env, t task.Task) (roles.Binding, error) {
	role, err := f.role(authorRole(t))
	if err != nil {
		return roles.Binding{}, err
	}
	t.Tier = cmp.Or(t.Tier, string(settings.Roles[role.Name].Tier), string(role.Tier))
	return resolveSeat(settings, env, t, cmp.Or(role.Seat, roles.Coder))
}

// briefing is what a role is told in a run on a task, before what its turn adds.
func (f *Fleet) briefing(t task.Task, roleName, run string, settings config.Settings) (roles.Briefing, error) {
	role, err := f.role(roleName)
	tree, powers := f.treeOf(t), charter.PowersOf(roleName)
	b := roles.Briefing{
		Role: roleName, Instructions: role.Instructions, Title: t.Title, Task: taskText(t),
		Context:  strings.TrimSpace(f.epicText(t) + "\n\n" + charter.Context(f.Board, role, t.ID)),
		Worktree: tree.Path, Branch: tree.Branch, Start: t.Start,
		Check: settings.CheckCommand(), Muster: shellquote.Join(f.Binary),
		Notes:   worktree.BriefDir + "/" + run + "-notes.txt",
		Advises: role.Advises, ChangesTasks: powers.Changes, Guides: powers.Guidance,
	}
	if role.Kind != "" {
		b.Proposals = worktree.BriefDir + "/" + run + "-proposals.json"
	}
	return b, err
}

// NextBriefing is what a task's author would be told if it started now. TASK and RUN stand for ids not yet given.
func (f *Fleet) NextBriefing(ctx context.Context, t task.Task, settings config.Settings) (string, error) {
	if t.ID = cmp.Or(t.ID, "TASK"); t.Start == "" {
		t.Start, _ = f.Repo.Tip(ctx, cmp.Or(t.Base, "HEAD")) // a repository with no commit has none to name
	}
	b, err := f.briefing(t, authorRole(t), "RUN", settings)
	if err != nil {
		return "", err
	}
	return b.Text()
}

// Attachments is the folder of the files that people have attached to requests.
func (f *Fleet) Attachments() string { return filepath.Join(f.Project.State, "attachments") }

// attach copies in each attachment that a task names, as some agents cannot read outside their worktree.
func (f *Fleet) attach(t task.Task) error {
	entries, _ := os.ReadDir(f.Attachments()) // most projects have none
	for _, entry := range entries {
		if !strings.Contains(t.Description, worktree.BriefDir+"/"+entry.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(f.Attachments(), entry.Name()))
		if err == nil {
			_, err = f.treeOf(t).WriteBriefFile(entry.Name(), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Moving reports whether a task will get further with no person's help.
func (f *Fleet) Moving(id string) bool {
	over, _ := f.over(api.FollowRequest{Cursor: api.Cursor{Tasks: []string{id}}})
	return !over
}
