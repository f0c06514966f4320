package store

import (
	"database/sql"
	"encoding/json"
	"strconv"
	"strings"

	"muster/fault"
	"muster/internal/record"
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
	_, err = tx.Exec("UPDATE runs SET body = ? WHERE number = ?", string(body), runNumber(run.ID))
	return err
}

// runNumber gives 0, which no run has, for a malformed id.
func runNumber(id string) int {
	digits, ok := strings.CutPrefix(id, "r")
	number, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return 0
	}
	return number
}

// Run returns one run.
func (s *Store) Run(id string) (record.Run, error) {
	runs, err := bodies[record.Run](s, "SELECT body FROM runs WHERE number = ?", runNumber(id))
	if err != nil {
		return record.Run{}, err
	}
	if len(runs) == 0 {
		return record.Run{}, fault.New(RunNotFound, "there is no run %q", id).WithHint("`muster task show TASK` lists a task's runs")
	}
	return runs[0], nil
}

// RunsOf returns the runs of some tasks, oldest first.
func (s *Store) RunsOf(tasks ...string) ([]record.Run, error) {
	return bodies[record.Run](s, "SELECT body FROM runs WHERE task IN (SELECT value FROM json_each(?)) ORDER BY number", list(tasks))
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
