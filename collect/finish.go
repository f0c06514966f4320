package collect

import (
	"context"
	"fmt"

	"muster/fault"
	"muster/worktree"
)

// Finish commits an agent's result, and that file only, on its run's branch. dir is any
// folder of the run's worktree, whose ticket supplies Run and Turn. A later call for the
// same turn replaces the result.
//
// It needs no server, and writes only to the worktree and [worktree.Worktree.GitWritable].
// [Done] is refused, with [worktree.Uncommitted], while work is not committed on the branch.
func Finish(ctx context.Context, dir string, result Result) (Report, error) {
	w, ticket, err := findTicket(dir)
	if err != nil {
		return Report{}, err
	}
	result.Run, result.Turn = ticket.Run, ticket.Turn
	if result.Body, err = fromFile(result.Body); err != nil {
		return Report{}, err
	}
	result = result.tidy()
	if err := result.Validate(); err != nil {
		return Report{}, err
	}
	if err := result.checkVerdict(ticket.NeedsVerdict); err != nil {
		return Report{}, err
	}
	if err := result.Proposals.Within(ticket.Powers); err != nil {
		return Report{}, err
	}
	repo, err := worktree.Open(ctx, w.Path)
	if err != nil {
		return Report{}, err
	}
	if result.Status == Done {
		left, err := leftBehind(ctx, repo, w, ticket.ChangesNothing || ticket.NeedsVerdict)
		if err != nil {
			return Report{}, err
		}
		if left.what != "" {
			return Report{}, fault.New(worktree.Uncommitted, "not done: %s", left.what).WithHint("%s, then run this again", left.remedy)
		}
	}

	code, err := repo.Resolve(ctx, w.Branch)
	if err != nil {
		return Report{}, err
	}
	file, err := record{Version: version, Result: result, Code: code}.encode()
	if err != nil {
		return Report{}, err
	}
	if _, err := decode(file); err != nil {
		return Report{}, fault.New(fault.TooLarge, "the result could not be read back: %w", err).WithHint("propose less")
	}
	message := fmt.Sprintf("Record the result of %s: %s\n\n%s", result.Run, result.Status, result.Summary)
	commit, err := repo.CommitFile(ctx, w, Path(result.Run), file, message)
	if err != nil {
		return Report{}, err
	}
	return Report{Result: result, Commit: commit}, nil
}

// leftover is work in a worktree that its branch does not hold. It is zero if there is none.
type leftover struct {
	what, remedy string
	files        []string
}

func leftBehind(ctx context.Context, repo *worktree.Repo, w worktree.Worktree, changesNothing bool) (leftover, error) {
	if !w.Exists() {
		return leftover{}, nil
	}
	files, err := repo.Dirty(ctx, w.Path)
	if err != nil {
		return leftover{}, err
	}
	if operation := w.Unfinished(); operation != "" {
		what := "a " + operation + " is unfinished"
		if len(files) > 0 {
			what += ", with changes to " + worktree.Name(files)
		}
		return leftover{what, "resolve any conflicts, `git add` the files and run `git " + operation + " --continue`", files}, nil
	}
	if len(files) > 0 && changesNothing {
		return leftover{"the worktree is not clean: " + worktree.Name(files), "commit nothing; delete the new files and `git restore --staged --worktree` the changed ones", files}, nil
	}
	if len(files) > 0 {
		return leftover{"work is uncommitted: " + worktree.Name(files), "commit what belongs to the task and delete the rest", files}, nil
	}
	branch, err := repo.CurrentBranch(ctx, w.Path)
	if err != nil && !fault.Is(err, worktree.DetachedHead) {
		return leftover{}, err
	}
	if branch != w.Branch {
		return leftover{what: "the worktree has left the branch " + w.Branch, remedy: "switch back to it and merge your commits into it"}, nil
	}
	return leftover{}, nil
}
