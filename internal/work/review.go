package work

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/collect"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/briefing"
	"muster/roles"
)

// byHand is the gate, within review, of the checks that only a person can make.
const byHand = "review/manual"

// review gets a reviewer's verdict where one is wanted, then a person's on any manual checks.
func (w *worker) review(ctx context.Context, tip string, changed bool) error {
	wanted := changed && w.settings.Reviews(w.job.get().Options.Land)
	if wanted || len(checksOf(w.task, task.CheckExpectation, task.CheckPlaceholder)) > 0 {
		if approved, err := w.seekApproval(ctx, roles.Reviewer, tip); err != nil || !approved {
			return err
		}
	}
	manual := checksOf(w.task, task.CheckManual)
	if len(manual) == 0 {
		return w.pass()
	}
	patch, err := w.patchKey(ctx, tip)
	if err != nil || w.job.get().Approved[byHand] == patch {
		return w.passIf(true, err)
	}
	var asks []string
	for _, check := range manual {
		asks = append(asks, strings.TrimSpace(check.Run+" "+check.Expect))
	}
	// The hold is the gate, so releasing it is the approval.
	note := "check by hand: " + strings.Join(asks, "; ")
	if theirs, err := w.hold(task.NeedsReview, note); err != nil || theirs {
		return err
	}
	w.tell(record.EventNeedsPerson, "%s", note)
	return cmp.Or[error](w.approve(byHand, patch), pause{note: note, gate: true})
}

func checksOf(t task.Task, kinds ...task.CheckKind) []task.Check {
	return slices.DeleteFunc(slices.Clone(t.Checks), func(c task.Check) bool { return !slices.Contains(kinds, c.Kind()) })
}

// patchKey is the same for the same change, wherever it is applied, and is never empty.
func (w *worker) patchKey(ctx context.Context, tip string) (string, error) {
	patch, err := w.repo.PatchID(ctx, w.task.Start, tip)
	return cmp.Or(patch, "none"), err
}

func (w *worker) approve(gate, patch string) error {
	return w.job.set(func(o *order) {
		approved := map[string]string{}
		maps.Copy(approved, o.Approved)
		approved[gate] = patch
		o.Approved, o.Judging = approved, nil
	})
}

// seekApproval has a role judge the change, unless it has approved this very
// patch. If the answer is no, it has already sent the task back.
func (w *worker) seekApproval(ctx context.Context, role, tip string) (bool, error) {
	gate := string(w.task.Status)
	patch, err := w.patchKey(ctx, tip)
	o := w.job.get()
	if err != nil || o.Approved[gate] == patch {
		return err == nil, err
	}
	if o.Judging == nil {
		earlier, err := w.runs.latest(w.task.ID, role)
		o.Judging = &judging{Patch: patch, Earlier: earlier.ID}
		if err := cmp.Or(err, w.job.set(func(stored *order) { stored.Judging = o.Judging })); err != nil {
			return false, err
		}
	}
	patch = o.Judging.Patch
	run, err := w.getVerdict(ctx, role, o.Judging.Earlier)
	if err != nil {
		return false, err
	}
	after, err := w.patchKey(ctx, w.task.Branch)
	if err != nil {
		return false, err
	}
	if after != patch {
		return false, cmp.Or[error](w.moveTo(task.Testing), held(task.NeedsReview,
			"the code changed while the %s had it; look at `muster diff %s`, then retry", role, w.task.ID))
	}
	if run.Outcome == record.Question {
		return false, held(task.Question, "%s", run.Summary)
	}
	if err := w.job.set(func(o *order) { o.Answer = "" }); err != nil {
		return false, err
	}
	findings := strings.TrimSpace(run.Summary + "\n\n" + run.Body)
	evidence := record.Evidence{Task: w.task.ID, Gate: gate, Commit: tip, Verdict: record.Fail, Output: findings, At: time.Now()}
	if run.Verdict == string(collect.Approve) {
		evidence.Verdict = record.Pass
		if err := w.keep(evidence); err != nil {
			return false, err
		}
		return true, w.approve(gate, patch)
	}
	if err := w.keep(evidence); err != nil {
		return false, err
	}
	return false, w.sendBack(ctx, "the "+role+" rejected it", "The "+role+" rejected your change. Its findings:\n\n"+roles.Quote(findings)+
		"\n\nMend each one and commit. If a finding is wrong, say why in your summary.", true)
}

// getVerdict returns a run after the earlier one that gave a verdict, or has a question for
// a person. A reviewer that breaks down is replaced once, and says nothing about the change.
func (w *worker) getVerdict(ctx context.Context, role, earlier string) (record.Run, error) {
	defer w.releaseSlot()
	seats, err := w.chart().Reviewers(w.task)
	if err != nil {
		return record.Run{}, err
	}
	dossier, err := w.dossier(ctx)
	if err != nil {
		return record.Run{}, err
	}
	run, err := w.runs.latest(w.task.ID, role)
	if err != nil {
		return run, err
	}
	answered := func() bool {
		if run.Outcome.Final() && run.Verdict != "" {
			w.trees.dismiss(run)
			return true
		}
		return run.Outcome == record.Question
	}
	if run.ID != earlier && answered() {
		return run, nil // the last server died before it could act on that
	}
	for i, seat := range seats {
		if run.Outcome.Final() {
			w.trees.dismiss(run)
			run = record.Run{}
		}
		s, err := w.openSession(run, role, seat)
		if err != nil {
			return run, err
		}
		s.context, s.message, s.needsVerdict = dossier, w.job.get().Answer, true
		s.dispensable = i == 0 && seat.Agent != seats[len(seats)-1].Agent
		if err := s.perform(ctx, w.checkOut); err != nil {
			return run, err
		}
		if run = s.run; answered() {
			return run, nil
		}
	}
	return run, held(task.Failed, "the %s gave no verdict, which is no fault of the change: %s", role, account(run))
}

// dossier is what a reviewer is given beside the task.
func (w *worker) dossier(ctx context.Context) (string, error) {
	author, err := w.runs.author(w.task)
	if err != nil {
		return "", err
	}
	evidence, err := w.Store.Evidence(w.task.ID)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "## What its author says\n\n%s\n", roles.Quote(strings.TrimSpace(author.Summary+"\n\n"+author.Body)))
	if len(author.Denied) > 0 {
		fmt.Fprintf(&text, "\nIt says that it was not allowed to run:\n\n%s\n", roles.Quote(strings.Join(author.Denied, "\n")))
	}
	if passed := w.passedCommands(ctx, evidence); len(passed) > 0 {
		fmt.Fprintf(&text, "\n## What has passed\n\nmuster ran these on a clean copy of this very code, so you need not:\n\n- `` %s ``\n", strings.Join(passed, " ``\n- `` "))
	} else {
		text.WriteString("\n## What has passed\n\nNo check has passed on this code, so do not assume that it builds or that its tests pass.\n")
	}
	if mended := w.job.get().Mended; mended != "" {
		fmt.Fprintf(&text, "\n## A repair that lands with it\n\nIts prerequisites conflicted, and another agent joined them before the change began. "+
			"Review that too: `git log --first-parent --remerge-diff %s..%s -- . ':!.muster/results'`\n", w.task.Base, mended)
	}
	for _, check := range checksOf(w.task, task.CheckExpectation) {
		for _, e := range slices.Backward(evidence) {
			if e.Command == check.Run && e.Verdict == record.Noted {
				fmt.Fprintf(&text, "\n## Judge this output\n\nmuster ran `` %s ``, which exited with status %d. The task expects: %s\n\n"+
					"Reject if the output does not meet that. The status alone does not decide.\n\n%s\n", e.Command, e.Exit, check.Expect, roles.Quote(e.Output))
				break
			}
		}
	}
	for _, check := range checksOf(w.task, task.CheckPlaceholder) {
		fmt.Fprintf(&text, "\n## Check this yourself\n\nThis has a placeholder, so muster did not run it. Fill it in and run it, or else "+
			"judge it from the code: %s\n", briefing.DescribeCheck(check))
	}
	for _, e := range slices.Backward(evidence) {
		if e.Command != "" || e.Gate != string(w.task.Status) {
			continue
		}
		if e.Verdict == record.Pass { // what was found before an approval has been dealt with
			break
		}
		if e.Verdict == record.Fail {
			fmt.Fprintf(&text, "\n## The last review's findings\n\nSee first that these are dealt with.\n\n%s\n", roles.Quote(e.Output))
			break
		}
	}
	return text.String(), nil
}

// passedCommands lists the commands that passed on the code as the branch now has it.
func (w *worker) passedCommands(ctx context.Context, evidence []record.Evidence) (commands []string) {
	for _, e := range evidence {
		if e.Command == "" || e.Verdict != record.Pass || slices.Contains(commands, e.Command) {
			continue
		}
		// A commit that is gone proves nothing.
		if changed, err := w.repo.CodeChanged(ctx, e.Commit, w.task.Branch); err == nil && !changed {
			commands = append(commands, e.Command)
		}
	}
	return commands
}
