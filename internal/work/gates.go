package work

import (
	"context"
	"fmt"

	"muster/internal/board/task"
	"muster/internal/site/shell"
	"muster/internal/store/record"
	"muster/roles"
)

// gate puts the task through the gate that it is at.
func (w *worker) gate(ctx context.Context) error {
	stage := w.settings.Flow.Stage(w.task.Status)
	if stage.Owner == task.ByPerson {
		w.tell(record.EventNeedsPerson, "waits at %s, which is a person's gate", stage.Status)
		return pause{gate: true, note: "waits at a person's gate"}
	}
	if w.task.Branch == "" {
		return held(task.Failed, "it is in %s, but has no branch; move it back to active to have it worked on", stage.Status)
	}
	tip, err := w.repo.Resolve(ctx, w.task.Branch)
	if err != nil {
		return err
	}
	changed, err := w.repo.CodeChanged(ctx, w.task.Start, tip)
	switch {
	case err != nil:
		return err
	case stage.Status == task.Testing:
		return w.test(ctx, tip, changed)
	case stage.Status == task.Review:
		return w.review(ctx, tip, changed)
	case !changed:
		return w.pass()
	case stage.Owner == task.ByRole:
		return w.passIf(w.seekApproval(ctx, stage.Role, tip))
	}
	return w.passIf(w.examine(ctx, tip, "", []task.Check{{Run: stage.Command}}, true))
}

func (w *worker) passIf(passed bool, err error) error {
	if err != nil || !passed {
		return err
	}
	return w.pass()
}

// test runs the project's check and the task's acceptance commands.
func (w *worker) test(ctx context.Context, tip string, changed bool) error {
	check := w.settings.CheckCommand()
	if !changed {
		check = ""
	}
	passed, err := w.examine(ctx, tip, check, w.task.Checks, false)
	if err != nil || !passed {
		return err
	}
	patch, err := w.patchKey(ctx, tip)
	if err != nil {
		return err
	}
	return w.passIf(true, w.job.set(func(o *order) { o.Checked, o.Tested = check != "", patch }))
}

// examine runs a check and some commands on a commit, and reports whether all
// passed. If not, it has already sent the task back or held it. With literal,
// each command is judged by its exit status, whatever it looks like.
func (w *worker) examine(ctx context.Context, commit, check string, commands []task.Check, literal bool) (passed bool, _ error) {
	var runnable []task.Check
	for _, c := range commands {
		if kind := c.Kind(); literal || kind == task.CheckExit || kind == task.CheckExpectation {
			runnable = append(runnable, c)
		}
	}
	if check == "" && len(runnable) == 0 {
		return true, nil
	}
	if len(runnable) > 0 && !literal {
		if err := requireTrust(w.Board, w.Project, w.task, w.job.get().Named); err != nil {
			return false, err
		}
	}
	var failure *finding
	err := w.atBench(ctx, string(w.task.Status), commit, func(b *bench) (err error) {
		if check != "" {
			failure, err = b.check(ctx, check, w.task.Start)
		}
		for _, c := range runnable {
			if err != nil || failure != nil {
				break
			}
			failure, err = b.accept(ctx, c, literal)
		}
		return err
	})
	if err != nil || failure == nil {
		return err == nil, err
	}
	return false, w.actOn(ctx, *failure)
}

// finding is a command that did not pass.
type finding struct {
	record.Evidence
	// baseFails is set if the command does not pass without the change either.
	baseFails bool
}

// check judges the project's check, and on failure compares with the base.
func (b *bench) check(ctx context.Context, line, base string) (*finding, error) {
	evidence, err := b.judge(ctx, line)
	if err != nil || evidence.Verdict == record.Pass {
		return nil, err
	}
	setupFailed := b.broken != nil && b.broken.Conclusive()
	if evidence.Verdict == record.Unknown && !setupFailed {
		return &finding{Evidence: evidence}, nil
	}
	b.gate = "base"
	if err := b.set(ctx, base); err != nil {
		return nil, err
	}
	before, err := b.try(ctx, line)
	if err != nil {
		return nil, err
	}
	if setupFailed && b.broken == nil {
		evidence.Verdict = record.Fail // it is the change that breaks the setup
	}
	return &finding{evidence, before.Verdict != record.Pass}, b.worker.keep(before)
}

// accept runs an acceptance command. One with an expectation in words is only noted, for a reviewer.
func (b *bench) accept(ctx context.Context, c task.Check, literal bool) (*finding, error) {
	if !literal && c.Kind() == task.CheckExpectation {
		evidence, err := b.try(ctx, c.Run)
		if err != nil {
			return nil, err
		}
		if evidence.Expect = c.Expect; evidence.Exit < 0 || b.broken != nil {
			return &finding{Evidence: evidence}, b.worker.keep(evidence)
		}
		evidence.Verdict = record.Noted
		return nil, b.worker.keep(evidence)
	}
	evidence, err := b.judge(ctx, c.Run)
	if err != nil || evidence.Verdict == record.Pass {
		return nil, err
	}
	return &finding{Evidence: evidence}, nil
}

// actOn sends a failure to the author. What is not known to be the change's
// fault is never counted against it.
func (w *worker) actOn(ctx context.Context, f finding) error {
	problem := fmt.Sprintf("`%s` failed", f.Command)
	findings := fmt.Sprintf("muster ran `` %s `` on your work, and it exited with status %d. The end of its output:\n\n%s\n\n",
		f.Command, f.Exit, roles.Quote(f.Output))
	switch {
	case f.Verdict == record.Unknown:
		return held(task.Failed, "`%s` gave no verdict, so the change is neither passed nor blamed: %s", f.Command, shell.LastLines(f.Output, 3))
	case !f.baseFails:
		return w.sendBack(ctx, problem, findings+"Find the cause, mend it and commit. Do not weaken the check.", true)
	}
	switch left, err := w.leaveRedBase(ctx); {
	case err != nil:
		return err
	case left:
		return w.moveTo(task.Active)
	case w.job.get().BaseWasRed:
		return held(task.Failed, "%s, and it fails on %s without this change too; mend that, then run `muster retry %s`%s", problem, w.task.Base, w.task.ID, w.confinedHint())
	}
	if err := w.job.set(func(o *order) { o.BaseWasRed = true }); err != nil {
		return err
	}
	return w.sendBack(ctx, problem, findings+"It fails without your change too. If making it pass is part of your task, "+
		"do that and commit. If it is not, finish with `failed` and say what is broken.", false)
}

// leaveRedBase has the base merged into a branch that started from a failing
// commit of it, and reports whether there is anything newer to merge.
func (w *worker) leaveRedBase(ctx context.Context) (bool, error) {
	base, err := w.repo.Resolve(ctx, w.task.Base)
	if err != nil || base == w.task.Start || w.job.get().Repairs >= maxRepairs {
		return false, err
	}
	if newer, err := w.repo.IsAncestor(ctx, w.task.Start, base); err != nil || !newer {
		return false, err
	}
	w.tell(record.EventProgress, "it started from a commit that fails the check, so it catches up with %s", w.task.Base)
	return true, w.job.set(func(o *order) {
		o.Merges, o.Rebase, o.Repairs, o.BaseWasRed = []string{base}, base, o.Repairs+1, false
		if o.Message != "" {
			o.Message += "\n\nSince then a newer " + w.task.Base + " has been merged into your branch, which may have mended it."
		}
	})
}
