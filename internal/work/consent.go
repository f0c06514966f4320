package work

import (
	"context"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/work/charter"
)

// landingCase is what decides whether a ready task may land with no more word from a person.
type landingCase struct {
	order
	// pullRequest is the URL of the task's, if it has one.
	pullRequest string
	// unchecked is set if the project has no check, and has not said that it wants none.
	unchecked bool
	advises   bool
}

// kept says why the task waits for a person, or "". With unseen, nobody has looked
// at all of the change, so it must still be kept if it changes muster's settings.
func (c landingCase) kept() (reason string, unseen bool) {
	switch {
	case c.landing() == config.LandAsk && c.pullRequest != "":
		return "its pull request is open: " + c.pullRequest, false
	case c.landing() == config.LandAsk:
		return "it waits to be landed", false
	case c.Asked != "":
		return "", c.Repairs > 0
	case c.landing() == config.LandMerge && c.unchecked:
		return `it is unchecked, so it does not land by itself; set check, or check = "none"`, false
	case c.advises:
		return "its role only advises, yet it changed code, so only a person can land it", false
	}
	return "", true
}

// isSetting tells the files by which an agent could set its own gates.
func isSetting(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return strings.EqualFold(top, ".muster") // some file systems ignore case
}

// keptForPerson says why a task does not land by itself, or "".
func (w *worker) keptForPerson(ctx context.Context, o order) (_ string, err error) {
	role, _ := w.Briefs.Role(charter.AuthorOf(w.task)) // one that is gone no longer restricts anything
	if reason, unseen := (landingCase{o, w.task.PR, w.settings.Check == "", role.Advises}).kept(); !unseen {
		return reason, nil
	}
	from := w.task.Start
	if o.Mended != "" {
		if from, err = w.repo.MergeBase(ctx, w.task.Base, w.task.Branch); err != nil {
			return "", err
		}
	}
	paths, err := w.repo.ChangedPaths(ctx, from, w.task.Branch)
	if slices.ContainsFunc(paths, isSetting) {
		return "it changes muster's own settings, so only a person can land it", err
	}
	return "", err
}
