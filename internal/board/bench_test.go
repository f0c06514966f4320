package board

import (
	"fmt"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func BenchmarkBoard(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := open(b, gitrepo.New(b))
			tasks := make([]task.Task, size)
			for i := range tasks {
				tasks[i] = task.Task{
					Title: "Write the encoder", Description: "One row an invoice.", Files: []string{fmt.Sprintf("pkg/%d.go", i)},
					Steps: []task.Step{{Text: "Write it"}}, Checks: []task.Check{{Run: "go test ./..."}},
				}
				if i%10 != 0 {
					tasks[i].After = task.IDs{fmt.Sprint("t", i)}
				}
			}
			_, err := f.Add(tasks...)
			f.ok(err)
			f.ok(f.Flush(b.Context()))
			b.Run("next", func(b *testing.B) {
				for b.Loop() {
					all, err := f.Tasks()
					f.ok(err)
					task.Flow{}.Next(all)
				}
			})
			b.Run("update", func(b *testing.B) {
				for b.Loop() {
					_, err := f.Update("t5", func(t *task.Task) error { t.Priority++; return nil })
					f.ok(err)
				}
			})
			f.ok(f.Close())
			repo, err := worktree.Open(b.Context(), f.git.Dir)
			f.ok(err)
			b.Run("open", func(b *testing.B) {
				for b.Loop() {
					opened, err := Open(b.Context(), repo, Options{})
					f.ok(err)
					b.StopTimer()
					opened.stop()
					b.StartTimer()
				}
			})
		})
	}
}
