//go:build soak

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"muster/internal/api"
	"muster/internal/testkit/sandbox"
)

// TestSoakOfAHundredAgentsStaysFlat runs for MUSTER_SOAK_TIME. In each round every
// agent takes a turn, a few are replaced, and a task is run and landed.
func TestSoakOfAHundredAgentsStaysFlat(t *testing.T) {
	const agents, replaced = 100, 5
	length, err := time.ParseDuration(cmp.Or(os.Getenv("MUSTER_SOAK_TIME"), "20m"))
	if err != nil {
		t.Fatal(err)
	}
	p := openPlanBox(t, "")
	name := func(i int) string { return fmt.Sprint("a", i%agents) }
	for i := range agents {
		p.JSON("agent", "start", name(i)).OK()
	}
	first := liveServer(p.Sandbox)
	samples := map[string][]int{}
	for round, end := 0, time.Now().Add(length); round < 8 || time.Now().Before(end); round++ {
		run := p.Start("run", fmt.Sprint("Task ", round), "--land", "merge")
		for i := range agents {
			p.JSON("agent", "prompt", name(i), "[[stream 300ms]]").OK()
		}
		for i := range agents {
			p.JSON("agent", "wait", name(i)).OK()
		}
		for i := round * replaced; i < (round+1)*replaced; i++ {
			p.JSON("agent", "stop", name(i)).OK()
			p.JSON("agent", "start", name(i)).OK()
		}
		run.Wait().OK()
		for what, value := range resourcesOf(t, p.Sandbox) {
			samples[what] = append(samples[what], value)
		}
	}
	if last := liveServer(p.Sandbox); last.PID != first.PID || last.KeeperPID != first.KeeperPID {
		t.Errorf("it began with %+v, and ended with %+v", first, last)
	}
	for what, values := range samples {
		// The first quarter warms up. Leaks raise the floor, while garbage and work under way raise only the peaks.
		quarter := len(values) / 4
		early, late := slices.Min(values[quarter:2*quarter]), slices.Min(values[len(values)-quarter:])
		t.Logf("%s: %d, then %d, over %d rounds", what, early, late, len(values))
		allowed := early + 5
		if strings.HasSuffix(what, "KiB") {
			allowed = early + early/4
		}
		if late > allowed {
			t.Errorf("%s grew: %v", what, values)
		}
	}
	describe := func() (all []string) {
		for _, agent := range sandbox.Result[api.Agents](p.JSON("agent", "list").OK()).Agents {
			all = append(all, fmt.Sprint(agent.Name, agent.PaneID, agent.PID, agent.Status, agent.LastTurn))
		}
		return all
	}
	before, killed := describe(), time.Now()
	p.killServer()
	t.Logf("a killed server was replaced in %s", time.Since(killed))
	p.same("the agents", describe(), before)
	p.Muster("server", "stop").OK()
	wantNothingLeft(t, p.Sandbox)
}

func resourcesOf(t *testing.T, s *sandbox.Sandbox) map[string]int {
	server := liveServer(s)
	resources := map[string]int{"server goroutines": server.Goroutines, "processes": len(s.Processes())}
	for name, pid := range map[string]int{"server": server.PID, "keeper": server.KeeperPID} {
		p := process.Process{Pid: int32(pid)}
		memory, err := p.MemoryInfo()
		files, filesErr := p.NumFDs()
		if err := cmp.Or(err, filesErr); err != nil {
			t.Fatal(err)
		}
		resources[name+" KiB"], resources[name+" files"] = int(memory.RSS>>10), int(files)
	}
	return resources
}
