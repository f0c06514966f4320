package work

import (
	"context"
	"slices"
	"strings"

	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/work/charter"
	"muster/worktree"
)

// landingCase is what decides whether a ready task may land with no more word from a person.
type landingCase struct {
	order
	// pullRequest is the URL of the task's, if it has one.
	pullRequest string
	// unchecked is set if the project has no check, and has not said that it wants none.
	unchecked bool
	advises   bool
	// paths are those that it changes, both sides of a rename included.
	paths []string
}

// kept says why the task waits for a person, or "". With unseen, nobody has looked
// at all of the change, so the answer depends on its paths.
func (c landingCase) kept() (reason string, unseen bool) {
	switch {
	case c.landing() == config.LandAsk && c.pullRequest != "":
		return "its pull request is open: " + c.pullRequest, false
	case c.landing() == config.LandAsk:
		return "it waits to be landed", false
	case c.Asked != "" && c.Repairs == 0:
		return "", false
	case c.Asked != "": // a person's word covers all but what a repair has changed since
	case c.landing() == config.LandMerge && c.unchecked:
		return `it is unchecked, so it does not land by itself; set check, or check = "none"`, false
	case c.advises:
		return "its role only advises, yet it changed code, so only a person can land it", false
	}
	if slices.ContainsFunc(c.paths, isSetting) {
		return "it changes muster's own settings, so only a person can land it", true
	}
	return "", true
}

// isSetting tells the files by which an agent could set its own gates.
func isSetting(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return strings.EqualFold(top, ".muster") // some file systems ignore case
}

// keptForPerson says why a task does not land by itself, or "".
func (w *worker) keptForPerson(ctx context.Context, o order) (string, error) {
	return w.whyKept(ctx, w.repo, w.task, w.settings, landingCase{order: o})
}

// KeptForPerson says why a ready task would not land by itself under some settings, or "".
// Its uncommitted edits count, as its agent could commit them before it lands.
func (m Monitor) KeptForPerson(ctx context.Context, t task.Task, settings config.Settings) (_ string, err error) {
	var c landingCase
	c.Options.Land = settings.Land
	if j := m.jobs.get(t.ID); j != nil {
		c.Mended = j.get().Mended
	}
	if tree := m.trees.of(t); tree.Exists() {
		if c.paths, err = m.Repo.Dirty(ctx, tree.Path); err != nil {
			return "", err
		}
	}
	return m.whyKept(ctx, m.Repo, t, settings, c)
}

// whyKept completes a case and decides it. It asks git only if the paths matter.
func (w *workshop) whyKept(ctx context.Context, repo *worktree.Repo, t task.Task, settings config.Settings, c landingCase) (_ string, err error) {
	role, _ := w.Briefs.Role(charter.AuthorOf(t)) // one that is gone no longer restricts anything
	c.pullRequest, c.unchecked, c.advises = t.PR, settings.Check == "", role.Advises
	if reason, unseen := c.kept(); !unseen {
		return reason, nil
	}
	from := t.Start
	if c.Mended != "" {
		if from, err = repo.MergeBase(ctx, t.Base, t.Branch); err != nil {
			return "", err
		}
	}
	committed, err := repo.ChangedPaths(ctx, from, t.Branch)
	c.paths = append(c.paths, committed...)
	reason, _ := c.kept()
	return reason, err
}
