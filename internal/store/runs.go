package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"muster/fault"
	"muster/internal/store/record"
)

// RunNotFound means that no run has the id.
const RunNotFound fault.Code = "run_not_found"

// AddRun stores a new run and gives it its id.
func (s *Store) AddRun(run *record.Run) error {
	return s.transact(func(tx *sql.Tx) error {
		var number int
		if err := tx.QueryRow("INSERT INTO runs (task, body) VALUES (?, '') RETURNING number", run.Task).Scan(&number); err != nil {
			return err
		}
		run.ID = "r" + strconv.Itoa(number)
		if err := s.noteLastRun(number); err != nil {
			return err
		}
		return saveRun(tx, *run)
	})
}

// SaveRun replaces a stored run.
func (s *Store) SaveRun(run record.Run) error {
	return s.transact(func(tx *sql.Tx) error { return saveRun(tx, run) })
}

func saveRun(tx *sql.Tx, run record.Run) error {
	body, err := json.Marshal(run)
	if err != nil {
		return err
	}
	_, err = tx.Exec("UPDATE runs SET body = ?, role = ?, touched = ? WHERE number = ?",
		string(body), run.Role, max(run.Started.UnixMilli(), run.Ended.UnixMilli()), runNumber(run.ID))
	return err
}

// runNumber gives 0, which no run has, for a malformed id.
func runNumber(id string) int {
	digits, ok := strings.CutPrefix(id, "r")
	number, err := strconv.ParseUint(digits, 10, 30)
	if !ok || err != nil {
		return 0
	}
	return int(number)
}

// Run returns one run.
func (s *Store) Run(id string) (record.Run, error) {
	runs, err := bodies[record.Run](s, "SELECT body FROM runs WHERE number = ?", runNumber(id))
	if err != nil {
		return record.Run{}, err
	}
	if len(runs) == 0 {
		return record.Run{}, fault.New(RunNotFound, "there is no run %q", id).WithHint("`muster history` lists them")
	}
	return runs[0], nil
}

// RunsOf returns the runs of some tasks, oldest first.
func (s *Store) RunsOf(tasks ...string) ([]record.Run, error) {
	return bodies[record.Run](s, "SELECT body FROM runs WHERE task IN (SELECT value FROM json_each(?)) ORDER BY number", list(tasks))
}

// Runs returns the newest runs that match, oldest first. Grep looks at what a run said and why it ended.
func (s *Store) Runs(f Filter) ([]record.Run, error) {
	var where clauses
	where.add(f.Task != "", "task = ?", f.Task)
	where.add(f.Role != "", "role = ?", f.Role)
	where.add(!f.Since.IsZero(), "(touched >= ? OR body ->> 'ended' IS NULL)", f.Since.UnixMilli())
	where.add(f.Grep != "", `(concat_ws(char(10), body ->> 'summary', body ->> 'body', body ->> 'detail', body ->> 'outcome', body ->> 'reason')
		LIKE ? ESCAPE '\' OR task IN (SELECT value FROM json_each(?)))`, holding(f.Grep), list(f.GrepTasks))
	runs, err := collect(s.scans, scanBody[record.Run], "SELECT body FROM runs "+where.String()+" ORDER BY number DESC LIMIT ?", append(where.args, f.Limit)...)
	slices.Reverse(runs)
	return runs, err
}

// AddEvidence stores what a gate found.
func (s *Store) AddEvidence(evidence record.Evidence) error {
	body, err := json.Marshal(evidence)
	if err != nil {
		return err
	}
	_, err = s.db.Exec("INSERT INTO evidence (task, body) VALUES (?, ?)", evidence.Task, string(body))
	return err
}

// Evidence returns a task's evidence, oldest first.
func (s *Store) Evidence(task string) ([]record.Evidence, error) {
	return bodies[record.Evidence](s, "SELECT body FROM evidence WHERE task = ? ORDER BY number", task)
}

// list passes any number of values as one parameter.
func list(values []string) string {
	encoded, _ := json.Marshal(values)
	return string(encoded)
}
