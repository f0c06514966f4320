package collect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"muster/fault"
	"muster/worktree"
)

// Reason is why a turn has no result that counts.
type Reason string

// The reasons.
const (
	NoResult      Reason = "no_result"      // none, another turn's, or one that the code has moved on from
	Uncommitted   Reason = "uncommitted"    // work is left in the worktree
	InvalidResult Reason = "invalid_result" // the file breaks the format
	NoChanges     Reason = "no_changes"     // done, with no change to the code and nothing proposed
)

// Want names the turn whose result is wanted.
type Want struct {
	Run          string
	Turn         int
	Branch       string
	Start        string // the commit that changes are measured from
	Worktree     string // its path; it may be gone
	NeedsVerdict bool   // as on the ticket
}

// Report is what a branch says about a turn. The result counts only if Reason is empty.
type Report struct {
	Result  Result // set if this turn has a valid, current result, even one that does not count
	Commit  string // the commit that holds Result
	Changed bool   // the branch's code differs from Start; set by Read

	Reason Reason
	Detail string   // what is wrong and how to mend it, for the agent or a person
	Files  []string // the uncommitted paths
}

// Read gives the verdict on a turn from its branch. An error means that git failed; a
// missing or bad result is a [Report] with a Reason.
//
// Uncommitted work outranks every other reason, but does not void a result other than [Done].
func Read(ctx context.Context, repo *worktree.Repo, want Want) (Report, error) {
	if err := checkTurn(want.Run, want.Turn); err != nil {
		return Report{}, err
	}
	tip, err := repo.Resolve(ctx, want.Branch)
	if err != nil {
		return Report{}, err
	}
	report, err := readCommitted(ctx, repo, want, tip)
	if err != nil {
		return Report{}, err
	}
	if report.Changed, err = repo.CodeChanged(ctx, want.Start, tip); err != nil {
		return Report{}, err
	}
	if report.Reason == "" && report.Result.Status != Done {
		return report, nil
	}
	// The ticket only chooses the advice, as an agent can write to it.
	_, ticket, _ := findTicket(want.Worktree)
	changesNothing := want.NeedsVerdict || ticket.Run == want.Run && ticket.ChangesNothing
	left, err := leftBehind(ctx, repo, worktree.Worktree{Path: want.Worktree, Branch: want.Branch}, changesNothing)
	switch {
	case err != nil:
		return Report{}, err
	case left.what != "":
		report.Reason, report.Detail, report.Files = Uncommitted, left.what+"; "+left.remedy, left.files
	case report.Reason == "" && !report.Changed && !want.NeedsVerdict && !report.Result.Proposals.Substantial():
		report.Reason, report.Detail = NoChanges, "the status is done, but no code has changed; commit the work, or report the status nothing"
		if changesNothing {
			report.Detail = "the status is done, but nothing is proposed; add --propose, or report the status nothing"
		}
	}
	return report, nil
}

func readCommitted(ctx context.Context, repo *worktree.Repo, want Want, tip string) (Report, error) {
	path := Path(want.Run)
	file, err := repo.ReadFile(ctx, tip, path, MaxFile)
	var found record
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return lacking(NoResult, "no result is committed on %s", want.Branch), nil
	case err == nil:
		found, err = decode(file)
	case !fault.Is(err, fault.TooLarge):
		return Report{}, err
	}
	if err != nil {
		return lacking(InvalidResult, "%s is invalid: %v", path, err), nil
	}
	if found.Run != want.Run || found.Turn != want.Turn {
		return lacking(NoResult, "the committed result is for turn %d of %s, not turn %d of %s", found.Turn, found.Run, want.Turn, want.Run), nil
	}
	if err := found.checkVerdict(want.NeedsVerdict); err != nil {
		return lacking(InvalidResult, "%v", err), nil
	}
	if stale, err := movedOn(ctx, repo, found.Code, tip); err != nil || stale {
		return lacking(NoResult, "code was committed after the result"), err
	}
	commit, err := repo.LastChange(ctx, tip, path)
	return Report{Result: found.Result, Commit: commit}, err
}

func movedOn(ctx context.Context, repo *worktree.Repo, code, tip string) (bool, error) {
	if known, err := repo.Tip(ctx, code); err != nil || known == "" {
		return true, err
	}
	return repo.CodeChanged(ctx, code, tip)
}

func lacking(reason Reason, format string, args ...any) Report {
	return Report{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
