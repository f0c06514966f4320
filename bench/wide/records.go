package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"muster/internal/project"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/internal/testkit"
)

// prose makes up text that is the same on every run. It never holds the words that mark places, such as zookeeper.
type prose struct{ *rand.Rand }

func newProse() prose { return prose{rand.New(rand.NewPCG(3, 4))} }

func (p prose) words(count int) string {
	var text []byte
	for range count {
		for range 1 + p.IntN(4) {
			text = append(text, "bdfgklmnprstv"[p.IntN(13)], "aeiou"[p.IntN(5)])
		}
		text = append(text, ' ')
	}
	return string(text[:len(text)-1])
}

// planOf is a plan in which most tasks wait for one or two of the fifty before.
func planOf(count int) string {
	var plan strings.Builder
	text := newProse()
	plan.WriteString("# Rebuild it\n")
	for n := 1; n <= count; n++ {
		after, title := "none", text.words(5)
		if earlier := func() int { return n - 1 - text.IntN(min(50, n-1)) }; n%10 != 1 {
			after = fmt.Sprintf("Task %d, Task %d", earlier(), earlier())
		}
		if n == count {
			title = "Quiz the zookeeper"
		}
		fmt.Fprintf(&plan, "\n## Task %d: %s\n\n**Blocked by:** %s\n\n**Files:** `pkg%d/part%d.go`\n\n%s\n\n- [ ] %s\n- [ ] %s\n",
			n, title, after, n%100, n, text.words(40), text.words(6), text.words(6))
	}
	return plan.String()
}

func manyTasks(s *stage, count int) ([]feature, error) {
	last := fmt.Sprint("t", count)
	board, leaveBoard := s.view("b", `PLANNED \d+`)
	palette, leavePalette := s.view("f", "Find")
	return []feature{
		s.cli("running", "server", "start").asSingleJob(),
		s.cli("zookeeper", "import", "../plan.md", "--dry-run").asJob(),
		s.cli("zookeeper", "import", "../plan.md").asSingleJob(),
		s.cli("zookeeper", "task", "list"),
		s.cli("zookeeper", "task", "list", "--json"),
		s.cli("zookeeper", "task", "show", last),
		s.cli("t1", "task", "next"),
		s.cli("Another", "task", "add", "Another", "--after", last),
		s.cli("t1", "task", "edit", "t1", "--priority", "high"),
		s.cli("Rebuild it", "epic", "list"),
		s.cli("repo", "ls"),
		s.cli("zookeeper", "run", "--all", "--dry-run").asJob(),
		s.mcp("t1", "read", arguments{}),
		s.mcp("t1", "read", arguments{"view": "planning"}),
		s.mcp("t1", "read", arguments{"view": "full"}),
		s.mcp("zookeeper", "read", arguments{"id": last}),
		s.mcp("planned", "manage", arguments{"action": "add", "title": "One more"}),
		s.web("</html>", "/"),
		s.web("/tasks/t1", "/board"),
		s.web("zookeeper", "/tasks/"+last),
		s.attach(statusLine()),
		inSession("Open the board", nil, board, leaveBoard),
		inSession("Go to the board's end", board, s.press("G", shows(`↑ \d+ more`)), leaveBoard),
		inSession("Find a task", palette, s.press("zookeeper", shows("Quiz the zookeeper")), leavePalette),
		s.cli("ready", "run", "--task", "t1", "--json").asSingleJob(),
		s.cli("running", "server", "restart").asJob(),
	}, testkit.WriteFile(s.Root+"/plan.md", planOf(count))
}

// Each run has a task of its own, so many events, and a tenth as many charges.
const eventsPerRun = 100

// manyEvents is a month of work. Only its oldest event holds the word that is searched for.
func manyEvents(s *stage, count int) ([]feature, error) {
	if err := errors.Join(s.Do("task", "add", "The first"), s.Do("server", "stop")); err != nil {
		return nil, err
	}
	database := project.Find(s.Repo, s.Env).Database()
	return []feature{
		s.cli("running", "server", "start").asSingleJob(),
		s.cli(fmt.Sprint("t", count/eventsPerRun), "logs"),
		s.cli("zookeeper", "logs", "--grep", "zookeeper"),
		s.cli("zookeeper", "logs", "--task", "t1", "-n", "1000"),
		s.cli("", "logs", "--role", "fixer"),
		s.cli(fmt.Sprint("t", count/eventsPerRun), "logs", "--since", "20d"),
		s.cli("coder", "history"),
		s.cli("", "history", "--grep", "zookeeper"),
		s.cli("zookeeper", "history", "r1"),
		s.cli("coder", "report", "--since", "31d"),
		s.cli("timeout", "report", "--failures", "--since", "31d"),
		s.cli("r1", "task", "show", "t1"),
		s.mcp("r1", "read", arguments{"id": "t1"}),
		s.web("</html>", "/"),
		s.web("/runs/", "/history"),
		s.web("zookeeper", "/runs/r1"),
		s.web("coder", "/usage"),
		s.web("timeout", "/failures"),
		s.attach(statusLine()),
	}, errors.Join(addRuns(database, count), addEvents(database, count))
}

const month = 30 * 24 * time.Hour

// moment spreads count things evenly over the last month.
func moment(n, count int) time.Time {
	return time.Now().Add(-month / time.Duration(count) * time.Duration(count-n))
}

func addRuns(database string, events int) error {
	db, err := store.Open(database)
	if err != nil {
		return err
	}
	text, outcomes := newProse(), []record.Outcome{record.Done, record.Done, record.Done, record.Failed, record.TimedOut}
	for n := 0; err == nil && n < events; n += eventsPerRun {
		run := record.Run{
			Task: fmt.Sprint("t", 1+n/eventsPerRun), Role: "coder", Agent: "scripted", Outcome: outcomes[text.IntN(len(outcomes))],
			Summary: text.words(10), Body: text.words(60), Started: moment(n, events), Ended: moment(n+eventsPerRun-1, events),
		}
		err = db.AddRun(&run)
		account := record.Account{Run: run.ID, Role: run.Role, Owner: run.Role}
		charges := make([]record.Charge, eventsPerRun/10)
		for i := range charges {
			charges[i] = record.Charge{ID: fmt.Sprint(n + i), At: run.Ended, Model: "model", Usage: record.Usage{Input: 9000, Output: 400, USD: 0.001}}
		}
		attempt := record.Attempt{Account: account, At: run.Ended, Outcome: run.Outcome, Worked: run.Ended.Sub(run.Started)}
		err = errors.Join(err, db.AddCharges(account, charges), db.AddAttempt(attempt))
	}
	return errors.Join(err, db.Close())
}

// addEvents goes past the store, which would commit each by itself.
func addEvents(database string, count int) error {
	db, err := sql.Open("sqlite", database)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(`WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ?1)
		INSERT INTO events (at, type, task, run, role, message)
		SELECT ?2 + n * ?3, ?4, 't' || (1 + n / ?5), 'r' || (1 + n / ?5), 'coder', iif(n = 0, 'the zookeeper', substr(?6, 1 + n * 7919 % 200, 60))
		FROM numbers`,
		count, moment(0, count).UnixMilli(), month.Milliseconds()/int64(count), record.EventProgress, eventsPerRun, newProse().words(50))
	return err
}
