package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"muster/internal/base/environ"
	"muster/internal/store/record"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

func TestChaosLandsEveryTaskOnce(t *testing.T) { landThroughChaos(t, 1, 6, 24) }

// chaos is a plan that is worked through while its processes are killed at random.
// The seed decides the plan and the kills, though not the instruction that each one meets.
type chaos struct {
	planBox
	random  *rand.Rand
	client  *sandbox.Process
	after   map[string][]string
	red     map[string]bool // tasks whose first attempt fails the check
	shared  []string        // tasks that conflict with each other
	struck  map[string]int  // by run, how often the test ended its agent
	tally   map[string]int
	allowed int
}

func landThroughChaos(t *testing.T, seed uint64, tasks, kills int) {
	c := &chaos{
		planBox: newPlanBox(t, "parallel = 4\nreview = true\nagent = 'fake'", sandbox.WithFake("fake")),
		random:  rand.New(rand.NewPCG(seed, 7)),
		after:   map[string][]string{}, red: map[string]bool{}, struck: map[string]int{}, tally: map[string]int{},
	}
	c.plan(tasks)
	c.startClient()
	c.Eventually("the run to begin", func() bool { return c.client.Output().Stderr != "" })
	for kill := range kills {
		// The work is held to the pace of the kills, and the kills for a moment to that of the work, so that they meet every step.
		due := kill * tasks / kills
		c.allow(min(due+1, tasks-1)) // the last outlasts the kills
		testkit.Poll(time.Second, func() bool { return len(c.history()) >= due-1 })
		time.Sleep(time.Duration(c.random.IntN(250)) * time.Millisecond)
		c.Eventually("something to kill", c.strike)
	}
	c.allow(tasks)
	c.client.Wait().OK()
	t.Log("kills:", c.tally)
	c.audit(tasks)
	c.Muster("server", "stop").OK()
	wantNothingLeft(t, c.Sandbox)
}

// allow lets so many tasks in all go past the middle of their work.
func (c *chaos) allow(tasks int) {
	for ; c.allowed < tasks; c.allowed++ {
		c.Write(c.Mark(fmt.Sprint("ticket", c.allowed)), "")
	}
}

// plan adds tasks whose scripts, like an agent, go by what they find, since any may be cut off and begun again.
func (c *chaos) plan(tasks int) {
	c.setCheck(`for f in *.red; do if [ -e $f ]; then touch $MARKS/$f; exit 1; fi; done`)
	for i := range tasks {
		id := fmt.Sprint("t", i+1)
		var flags []string
		if i > 0 && c.random.IntN(3) == 0 {
			c.after[id] = []string{fmt.Sprint("t", 1+c.random.IntN(i))}
			flags = []string{"--after", c.after[id][0]}
		}
		steps := []string{"write " + id + ".txt x", fmt.Sprintf("sh until [ -e $MARKS/%s.go ]; do set -- $MARKS/ticket*; { [ -e $1 ] && mv $1 $MARKS/%[1]s.go; } || sleep 0.1; done", id)}
		switch c.random.IntN(4) {
		case 0:
			c.shared = append(c.shared, id)
			steps = append(steps, fmt.Sprintf("sh grep -qx %s shared.txt || echo %[1]s >> shared.txt", id))
		case 1:
			c.red[id] = true
			steps = append(steps, fmt.Sprintf("sh if [ -e $MARKS/%s.red ]; then rm -f %[1]s.red; else touch %[1]s.red; fi", id))
		}
		c.add("Task "+id, c.commits("", steps...), flags...)
	}
}

func (c *chaos) startClient() { c.client = c.Start("run", "--all", "--land", "merge") }

// strike kills something, and reports false if there was nothing of the kind to kill.
func (c *chaos) strike() bool {
	if c.client.Exited() {
		c.tb.Fatalf("the run ended early: %s", c.client.Output())
	}
	victim := "server"
	switch roll := c.random.IntN(100); {
	case roll < 15:
		victim = "keeper"
		killKeeper(c.tb, c.Sandbox)
	case roll < 35:
		victim = "agent"
		if !c.killAgent() {
			return false
		}
	case roll < 45:
		victim = "client"
		c.client.Signal(syscall.SIGKILL)
		c.client.Wait()
		c.startClient()
	case roll < 48:
		victim = "server and keeper"
		c.killBoth()
	default:
		killServer(c.tb, c.Sandbox)
	}
	c.tally[victim]++
	return true
}

// agents returns the live agents by run.
func (c *chaos) agents() map[string]*process.Process {
	agents := map[string]*process.Process{}
	for _, p := range c.Processes() {
		argv, _ := p.CmdlineSlice() // it may have just ended
		env, _ := p.Environ()
		if group, _ := syscall.Getpgid(int(p.Pid)); len(argv) > 0 && argv[0] == c.Fake("fake").Command[0] && group == int(p.Pid) {
			agents[environ.Env(env).Get("MUSTER_RUN")] = p
		}
	}
	return agents
}

func (c *chaos) killAgent() bool {
	const revivals = 3 // past which a run rightly fails
	agents := c.agents()
	var runs []string
	for run := range agents {
		if c.struck[run] < revivals {
			runs = append(runs, run)
		}
	}
	if slices.Sort(runs); len(runs) == 0 {
		return false
	}
	run := runs[c.random.IntN(len(runs))]
	c.struck[run]++
	return agents[run].Kill() == nil
}

// killBoth hangs up on every agent, since nothing is left to hold its terminal.
func (c *chaos) killBoth() {
	server := liveServer(c.Sandbox)
	signalAll(c.tb, syscall.SIGSTOP, server.PID, server.KeeperPID)
	for run := range c.agents() {
		c.struck[run]++
	}
	signalAll(c.tb, syscall.SIGKILL, server.PID, server.KeeperPID)
	awaitNextServer(c.Sandbox, server)
}

func (c *chaos) audit(tasks int) {
	history, prompts := c.history(), c.promptsByRun()
	for i := range tasks {
		id := fmt.Sprint("t", i+1)
		d := c.landed(id)
		c.same("the commit that brought "+id, c.Git("log", "--first-parent", "--format=%H", "main", "--", id+".txt"), d.Task.Landed)
		for _, other := range c.after[id] {
			if slices.Index(history, c.show(other).Task.Landed) >= slices.Index(history, d.Task.Landed) {
				c.tb.Errorf("%s landed before %s", id, other)
			}
		}
		for n, run := range d.Runs {
			// Only the death of its agent may cost a run another prompt, and no server's death may be that.
			want := 1
			if n == 0 && c.red[id] {
				want++
			}
			if run.Role != "reviewer" && prompts[run.ID] > want+c.struck[run.ID] || prompts[run.ID] > run.Turn || run.Outcome != record.Done {
				c.tb.Errorf("%s's agent was ended %d times and had %d prompts: %+v", run.ID, c.struck[run.ID], prompts[run.ID], run)
			}
		}
	}
	c.same("commits on the base", len(history), 1+tasks)
	for _, id := range c.shared {
		// A fixer that keeps both sides repeats a line that both have, so the commits that wrote it are counted instead.
		c.has("\n"+c.Read("shared.txt"), "\n"+id+"\n")
		writers := c.Git("log", "--no-merges", "--full-history", "--format=%H", "-G^"+id+"$", "main", "--", "shared.txt")
		c.same("commits that wrote "+id+"'s line", len(strings.Fields(writers)), 1)
	}
	c.neverRed()
	c.Git("fsck", "--strict", "--no-dangling")
	c.same("the user's checkout", c.Git("status", "--porcelain"), "")
	c.same("the panes left", c.JSON("pane", "list").OK().Field("panes.length"), 0)
}

// promptsByRun counts what the agents were sent, and requires each prompt to be whole, alone and new.
func (c *chaos) promptsByRun() map[string]int {
	shape := regexp.MustCompile(`^\[muster (\w+)\] [^\[]*/(r\d+)\.md [^\[]*\. $`)
	counts, seen := map[string]int{}, map[string]bool{}
	for _, prompt := range c.Fake("fake").Prompts() {
		match := shape.FindStringSubmatch(prompt)
		if match == nil || seen[match[1]] {
			c.tb.Fatalf("a prompt was mangled or doubled: %q", prompt)
		}
		seen[match[1]] = true
		counts[match[2]]++
	}
	return counts
}
