package screen

// damage records when each position on the screen last changed. Viewers keep
// their own last-seen version, so any number of them cost the writer nothing.
type damage struct {
	now  uint64
	all  uint64
	rows []uint64
}

func (d *damage) touchAll() { d.all = d.now }

// touch marks the rows from top to bottom, inclusive.
func (d *damage) touch(top, bottom int) {
	if d.all == d.now {
		return
	}
	if bottom-top+1 == len(d.rows) {
		d.touchAll()
		return
	}
	for y := top; y <= bottom; y++ {
		d.rows[y] = d.now
	}
}

// Version grows with every Write and Resize. It is never 0.
func (s *Screen) Version() uint64 { return s.damage.now }

// RowVersion returns the Version at which row y last changed, by writing or by
// scrolling. A viewer that painted at version v repaints where RowVersion(y) > v.
func (s *Screen) RowVersion(y int) uint64 {
	if y < 0 || y >= s.rows {
		return s.damage.now
	}
	return max(s.damage.all, s.damage.rows[y])
}
