// Package worktree is all of muster's git: repositories, task worktrees, diffs,
// merges and teardown, through the git CLI (2.38 or later).
//
// Every operation is bounded by its context, or by [DefaultTimeout] if that has no
// deadline, and can be repeated after a crash. Nothing here deletes a branch, forces a
// push or discards uncommitted work. Reads take no lock that an agent's git could meet.
//
// Bookkeeping commits and merges are built from objects alone, so hooks, sparse patterns
// and the state of any checkout cannot break them.
//
// Failures are [muster/fault] errors, which name the files that they are about.
package worktree
