package store

import (
	"database/sql"
	"time"

	"muster/internal/store/record"
)

const sumUsage = `coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cache_read), 0), coalesce(sum(cache_write), 0),
	total(usd), coalesce(sum(unpriced), 0), coalesce(sum(unmetered), 0)`

func usageFields(u *record.Usage) []any {
	return []any{&u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.USD, &u.Unpriced, &u.Unmetered}
}

// AddCharges stores charges. One that is there already keeps its account, and
// changes only if it has grown, so a transcript can be read any number of times.
func (s *Store) AddCharges(to record.Account, charges []record.Charge) error {
	return s.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare(`INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET input = excluded.input, output = excluded.output, cache_read = excluded.cache_read,
			cache_write = excluded.cache_write, usd = excluded.usd, unpriced = excluded.unpriced WHERE excluded.output > output`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, c := range charges {
			u := c.Usage
			if _, err := insert.Exec(c.ID, c.At.UnixMilli(), to.Run, to.Role, to.Owner, to.Request, to.Attended, c.Model,
				u.Input, u.Output, u.CacheRead, u.CacheWrite, u.USD, u.Unpriced, u.Unmetered); err != nil {
				return err
			}
		}
		return nil
	})
}

// UsageOfRun adds up a run's charges.
func (s *Store) UsageOfRun(id string) (record.Usage, error) { return s.usage("run = ?", id) }

// UsageOfRequest adds up the charges for all the work that one command asked for.
func (s *Store) UsageOfRequest(id string) (record.Usage, error) { return s.usage("request = ?", id) }

// Unattended adds up what unattended runs have used since a time. With a role,
// it counts only that role's runs, and the other runs on its tasks.
func (s *Store) Unattended(since time.Time, role string) (record.Usage, error) {
	return s.usage("at >= ?1 AND NOT attended AND ?2 IN ('', role, owner)", since.UnixMilli(), role)
}

func (s *Store) usage(where string, args ...any) (u record.Usage, _ error) {
	err := s.scans.QueryRow("SELECT "+sumUsage+" FROM charges WHERE "+where, args...).Scan(usageFields(&u)...)
	return u, err
}

// AddAttempt stores how a run ended, which a retry would otherwise write over.
func (s *Store) AddAttempt(a record.Attempt) error {
	_, err := s.db.Exec("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		a.At.UnixMilli(), a.Run, a.Role, a.Owner, a.Outcome, a.Reason, a.Detail, a.Worked.Milliseconds())
	return err
}

// Slices returns all that was done since a time, in no order.
func (s *Store) Slices(since time.Time) ([]record.Slice, error) {
	const quarter, none = "at / 900000 * 900000", "0, 0, 0, 0, 0.0, 0, 0"
	return collect(s.scans, func(rows *sql.Rows, slice *record.Slice) error {
		return rows.Scan(append([]any{instant{&slice.At}, &slice.Role, &slice.Owner, &slice.Runs, &slice.Landings, &slice.Worked}, usageFields(&slice.Usage)...)...)
	}, `SELECT `+quarter+`, role, owner, 0, 0, 0, `+sumUsage+`
		FROM charges INDEXED BY charges_by_slice WHERE at / 900000 >= ?1 / 900000 AND at >= ?1 GROUP BY at / 900000, role, owner
		UNION ALL
		SELECT `+quarter+`, role, owner, sum(rowid = (SELECT min(rowid) FROM attempts WHERE run = a.run AND at >= ?1)), 0, sum(worked) * 1000000, `+none+`
		FROM attempts a WHERE at >= ?1 GROUP BY 1, 2, 3
		UNION ALL
		SELECT `+quarter+`, role, role, 0, count(*), 0, `+none+`
		FROM events INDEXED BY landings WHERE type = 'landed' AND at >= ?1 AND message LIKE 'landed%' GROUP BY 1, 2`, since.UnixMilli())
}

// Failures ranks what went wrong since a time by the agents' time that it took.
func (s *Store) Failures(since time.Time) ([]record.Failure, error) {
	return collect(s.scans, func(rows *sql.Rows, f *record.Failure) error {
		return rows.Scan(&f.Role, &f.Outcome, &f.Reason, &f.Count, &f.Hours, instant{&f.Last}, &f.Run, &f.Detail)
	}, `SELECT role, outcome, reason, count(*), sum(worked) / 3600000.0, max(at), run, detail FROM attempts
		WHERE at >= ? AND outcome IN (?, ?, ?, ?) GROUP BY 1, 2, 3 ORDER BY 5 DESC, 4 DESC, 1, 2, 3`,
		since.UnixMilli(), record.Failed, record.Incomplete, record.TimedOut, record.Errored)
}
