package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// BenchmarkPlanSchedule lands 40 tasks of 5 s each, four at once, alone or in chains of ten. Ideally that takes 50 s.
func BenchmarkPlanSchedule(b *testing.B) {
	const tasks, parallel, work = 40, 4, 5 * time.Second
	for _, shape := range []string{"independent", "chains"} {
		b.Run(shape, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				p := openPlanBox(b, fmt.Sprint("parallel = ", parallel))
				var plan strings.Builder
				for i := 1; i <= tasks; i++ {
					order := "Wave: 1"
					if shape == "chains" && i > parallel {
						order += fmt.Sprint("\n\nBlocked by: ", i-parallel)
					}
					fmt.Fprintf(&plan, "### Task %d: Part %[1]d\n\n%s\n%s\n", i, order, p.commits("", "sleep "+work.String(), fmt.Sprintf("write %d.txt x", i)))
				}
				path := p.Write(p.Root+"/plan.md", plan.String())
				b.StartTimer()
				p.Muster("run", "--plan", path, "--land", "merge").OK()
				p.same("commits on the base", len(p.history()), 1+tasks)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(tasks/parallel*work), "x-ideal")
		})
	}
}

// BenchmarkBoardCommands times whole commands, from exec to exit, against a running server.
func BenchmarkBoardCommands(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			p := openPlanBox(b, "")
			var plan strings.Builder
			for i := 1; i <= size; i++ {
				fmt.Fprintf(&plan, "### Task %d: Write encoder %[1]d\n\nOne row an invoice.\n\n**Files:** `pkg/%[1]d.go`\n\n", i)
			}
			p.Muster("import", p.Write(p.Root+"/plan.md", plan.String())).OK()
			p.Muster("server", "stop").OK() // which commits the import
			p.Muster("server", "start").OK()
			for _, verb := range []string{"list", "next"} {
				b.Run(verb, func(b *testing.B) {
					for b.Loop() {
						p.Muster("task", verb).OK()
					}
				})
			}
		})
	}
}
