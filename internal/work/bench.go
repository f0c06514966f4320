package work

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"muster/internal/base/changes"
	"muster/internal/site"
	"muster/internal/store/record"
)

// benches are muster's own worktrees, in which commits are checked. An agent's
// worktree would let files that were never committed pass a check, and a check
// leave its litter there. There are few, as checks that compete fail by chance.
type benches struct {
	mu    sync.Mutex
	taken map[int]bool
	freed changes.Signal
}

// take returns the lowest free bench, which has the warmest build output.
func (b *benches) take(ctx context.Context, limit int) (number int, release func(), err error) {
	err = b.freed.Until(ctx, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		for number = 1; number <= limit; number++ {
			if !b.taken[number] {
				b.taken[number] = true
				return true
			}
		}
		return false
	})
	return number, func() {
		b.mu.Lock()
		delete(b.taken, number)
		b.mu.Unlock()
		b.freed.Fire()
	}, err
}

// bench is one of them, while a worker has it.
type bench struct {
	worker             *worker
	gate, path, commit string
	// broken is the failure of the setup, after which nothing can be known.
	broken *site.Result
}

// atBench calls use with a bench at a commit.
func (w *worker) atBench(ctx context.Context, gate, commit string, use func(*bench) error) error {
	w.doing("waits its turn to be checked")
	number, release, err := w.benches.take(ctx, w.settings.Limits.Checks)
	if err != nil {
		return err
	}
	defer release()
	b := &bench{worker: w, gate: gate, path: filepath.Join(w.Project.Data(), fmt.Sprintf("check.%d", number))}
	if err := b.set(ctx, commit); err != nil {
		return err
	}
	return use(b)
}

func (b *bench) set(ctx context.Context, commit string) error {
	b.commit, b.broken = commit, nil
	// The results never land, so no linter or search may find them.
	code, err := b.worker.repo.WithoutResults(ctx, commit)
	if err != nil {
		return err
	}
	if err := b.worker.repo.Scratch(ctx, b.path, code); err != nil || b.worker.settings.Setup == "" {
		return err
	}
	b.worker.doing("running setup: %s", b.worker.settings.Setup)
	result, err := b.run(ctx, b.worker.settings.Setup)
	if result.Exit != 0 {
		result.Output = "The setup `" + b.worker.settings.Setup + "` failed:\n" + result.Output
		b.broken = &result
	}
	return err
}

func (b *bench) run(ctx context.Context, line string) (site.Result, error) {
	return b.worker.Site.Run(ctx, b.worker.command(line, b.path), b.worker.settings)
}

// try runs a command once.
func (b *bench) try(ctx context.Context, line string) (record.Evidence, error) {
	evidence := record.Evidence{Task: b.worker.task.ID, Gate: b.gate, Command: line, Commit: b.commit, Verdict: record.Unknown, At: time.Now()}
	if why := b.worker.moveInto(b.path).Misleads(ctx, b.worker.batch.env, line); why != "" {
		evidence.Exit, evidence.Output = -1, why
		return evidence, nil
	}
	if b.broken != nil {
		evidence.Exit, evidence.Output = b.broken.Exit, b.broken.Output
		return evidence, nil
	}
	b.worker.doing("running %s", line)
	result, err := b.run(ctx, line)
	evidence.Exit, evidence.Output = result.Exit, result.Output
	switch {
	case result.Exit == 0:
		evidence.Verdict = record.Pass
	case result.Conclusive():
		evidence.Verdict = record.Fail
	}
	return b.excused(ctx, evidence), err
}

// judge runs a command and stores the evidence. A failure gets a second try,
// since many pass untouched.
func (b *bench) judge(ctx context.Context, line string) (evidence record.Evidence, err error) {
	for range 2 {
		if evidence, err = b.try(ctx, line); err != nil {
			return evidence, err
		}
		if err = b.worker.keep(evidence); err != nil || evidence.Verdict != record.Fail {
			break
		}
	}
	return evidence, err
}

func (w *worker) keep(evidence record.Evidence) error {
	if evidence.Command != "" {
		w.tell(record.EventGate, "%s: `%s` on %s: %s", evidence.Gate, evidence.Command, short(evidence.Commit), evidence.Verdict)
	}
	return w.Store.AddEvidence(evidence)
}
