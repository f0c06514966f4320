package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"

	"muster/fault"
	"muster/internal/store/record"
)

// DowngradeNotFound means that no downgrade has the id.
const DowngradeNotFound fault.Code = "downgrade_not_found"

// AddDowngrade stores a downgrade and gives it its id. muster records one for a
// task and a person one for a run; if that is there already, d becomes it.
func (s *Store) AddDowngrade(d *record.Downgrade) (added bool, _ error) {
	once := "task " + d.Task
	if d.Cause == record.Flagged {
		once = "run " + d.Run
	}
	err := s.transact(func(tx *sql.Tx) error {
		var body []byte
		err := tx.QueryRow("SELECT body FROM downgrades WHERE once = ?", once).Scan(&body)
		if err == nil {
			*d = record.Downgrade{}
			return json.Unmarshal(body, d)
		} else if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		var number int
		if err := tx.QueryRow("INSERT INTO downgrades (once, body) VALUES (?, '') RETURNING number", once).Scan(&number); err != nil {
			return err
		}
		d.ID, added = "d"+strconv.Itoa(number), true
		return saveDowngrade(tx, *d)
	})
	return added, err
}

// SaveDowngrade replaces a stored downgrade.
func (s *Store) SaveDowngrade(d record.Downgrade) error {
	return s.transact(func(tx *sql.Tx) error { return saveDowngrade(tx, d) })
}

func saveDowngrade(tx *sql.Tx, d record.Downgrade) error {
	body, err := json.Marshal(d)
	if err == nil {
		_, err = tx.Exec("UPDATE downgrades SET body = ? WHERE 'd' || number = ?", string(body), d.ID)
	}
	return err
}

// Downgrade returns one downgrade.
func (s *Store) Downgrade(id string) (record.Downgrade, error) {
	found, err := bodies[record.Downgrade](s, "SELECT body FROM downgrades WHERE 'd' || number = ?", id)
	if err != nil {
		return record.Downgrade{}, err
	}
	if len(found) == 0 {
		return record.Downgrade{}, fault.New(DowngradeNotFound, "there is no downgrade %q", id).WithHint("`muster downgrades list` has their ids")
	}
	return found[0], nil
}

// Downgrades returns them all, oldest first.
func (s *Store) Downgrades() ([]record.Downgrade, error) {
	return bodies[record.Downgrade](s, "SELECT body FROM downgrades ORDER BY number")
}
