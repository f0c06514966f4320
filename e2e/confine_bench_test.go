package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/site"
	"muster/internal/testkit/sandbox"
)

// sideBySide times two things by turns, and reports the median of each.
func sideBySide(b *testing.B, run func(confined bool) time.Duration) {
	took := map[bool][]time.Duration{}
	run(true) // the probe, and cold caches
	for b.Loop() {
		for _, confined := range []bool{false, true} {
			took[confined] = append(took[confined], run(confined))
		}
	}
	for confined, unit := range map[bool]string{false: "free-ms", true: "confined-ms"} {
		slices.Sort(took[confined])
		b.ReportMetric(took[confined][len(took[confined])/2].Seconds()*1000, unit)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkConfinedLaunch times the whole of `muster agent start` in a worktree that exists.
func BenchmarkConfinedLaunch(b *testing.B) {
	s := sandbox.New(b, withCredentials)
	s.Muster("server", "start").OK()
	sideBySide(b, func(confined bool) time.Duration {
		start := time.Now()
		s.JSON("agent", "start", "a", "--worktree", "w", "--permissions", map[bool]string{false: "ask", true: "work"}[confined]).OK()
		defer s.JSON("agent", "stop", "a")
		return time.Since(start)
	})
}

// BenchmarkConfinedGoTest builds and tests goldmark, a dependency of muster's, under an agent's rules and without.
func BenchmarkConfinedGoTest(b *testing.B) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/yuin/goldmark").Output()
	if err != nil {
		b.Fatal(err)
	}
	s := sandbox.New(b, withCredentials)
	if err := os.CopyFS(s.Repo+"/goldmark", os.DirFS(strings.TrimSpace(string(module)))); err != nil {
		b.Fatal(err)
	}
	s.Commit("Add goldmark")
	tree := s.JSON("agent", "start", "a", "--worktree", "w", "--permissions", "work").OK().Field("agent.cwd")
	rules := filepath.Join(filepath.Dir(tree), "site.d", "agent.a")
	sideBySide(b, func(confined bool) time.Duration {
		// The tests that are left out assert on their own speed.
		argv := []string{s.Bin + "/go", "test", "-count=1", "-skip", "Performance", "./..."}
		if confined {
			argv = append([]string{"muster", site.LaunchCommand, rules}, argv...)
		}
		start := time.Now()
		s.In(tree+"/goldmark").Exec(argv[0], argv[1:]...).OK()
		return time.Since(start)
	})
}
