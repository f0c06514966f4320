package screen

// maxLinks bounds the distinct links on screen; further text is left unlinked.
const maxLinks = 4096

// table numbers strings from 1, so that cells hold no pointers.
type table struct {
	values []string
	ids    map[string]uint32
	free   []uint32
	misses int // strings offered since the last sweep that it did not hold
}

func (t *table) get(id uint32) string {
	if id == 0 || int(id) > len(t.values) {
		return ""
	}
	return t.values[id-1]
}

// intern returns the value's id, or 0 if it is empty or the table is full.
func (t *table) intern(value []byte, limit int) uint32 {
	if id, ok := t.ids[string(value)]; ok || len(value) == 0 {
		return id
	}
	t.misses++
	if len(t.ids) >= limit {
		return 0
	}
	if t.ids == nil {
		t.ids = map[string]uint32{}
	}
	if len(t.free) == 0 {
		t.values = append(t.values, "")
		t.free = append(t.free, uint32(len(t.values)))
	}
	id := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	t.values[id-1] = string(value)
	t.ids[t.values[id-1]] = id
	return id
}

func (t *table) keepOnly(live []bool) {
	for value, id := range t.ids {
		if !live[id] {
			delete(t.ids, value)
			t.values[id-1] = ""
			t.free = append(t.free, id)
		}
	}
	t.misses = 0
}

// sweepTables frees the entries that no grid or pen refers to, once enough have
// come in to pay for the scan. History holds its own copies.
func (s *Screen) sweepTables() {
	if s.clusters.misses+s.links.misses < max(1024, s.cols*s.rows/64) {
		return
	}
	clusters := make([]bool, len(s.clusters.values)+1)
	links := make([]bool, len(s.links.values)+1)
	links[s.pen.link] = true
	for _, g := range []*grid{s.main, s.alt} {
		if g == nil {
			continue
		}
		for _, r := range g.rows {
			for _, c := range r.cells[:r.used] {
				links[c.Style.link] = true
				if c.content&clusterBit != 0 {
					clusters[c.content&valueMask] = true
				}
			}
		}
	}
	s.clusters.keepOnly(clusters)
	s.links.keepOnly(links)
}

func (s *Screen) internLink(target []byte) uint16 {
	return uint16(s.links.intern(target, maxLinks))
}

func (s *Screen) internCluster(text []byte) uint32 {
	return clusterBit | s.clusters.intern(text, valueMask)
}
