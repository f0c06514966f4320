package task

import "slices"

// Order predicts a run of the wanted, planned tasks (nil is all), if each took
// the same time and succeeded: rounds of at most parallel tasks (0 is no
// limit), and the tasks that would never start. Work under way counts as finished.
func Order(all []Task, want func(Task) bool, parallel int) (rounds [][]Task, never []Wait) {
	s := newSchedule(all, want)
	runs := make([]bool, len(s.needs))
	for node := range runs {
		runs[node] = !s.isTask(node) || s.wanted[node]
		if s.isTask(node) && runs[node] && (all[node].Hold != "" || s.blockers[node].kind > pending) {
			runs[node], never = false, append(never, s.wait(node))
		}
	}

	// Place tasks by their depth in the graph, each in the first round that
	// follows its prerequisites and the users of its files, and has room.
	order, _ := s.sorted()
	depth := make([]int, len(s.needs))
	var queue []int
	for _, node := range order {
		if !runs[node] {
			continue
		}
		depth[node] = s.latest(node, depth)
		if s.isTask(node) {
			depth[node]++
			queue = append(queue, node)
		}
	}
	slices.SortFunc(queue, func(i, j int) int {
		if depth[i] != depth[j] {
			return depth[i] - depth[j]
		}
		return s.compare(i, j)
	})
	placed := placement{schedule: s, end: make([]int, len(s.needs)), known: make([]bool, len(s.needs)), full: map[int]int{}}
	taken := newClaims()
	for _, i := range queue {
		busyUntil, _ := taken.highest(all[i].Files)
		round := placed.firstOpen(max(placed.earliest(i), busyUntil))
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], all[i])
		if len(rounds[round]) == parallel {
			placed.full[round] = round + 1
		}
		placed.end[i] = round + 1
		taken.add(all[i].Files, round+1)
	}
	return rounds, never
}

// latest returns the highest value among the nodes that one needs.
func (g *Graph) latest(node int, values []int) int {
	highest := 0
	for _, need := range g.needs[node] {
		highest = max(highest, values[need])
	}
	return highest
}

type placement struct {
	*schedule
	end   []int       // by node: the number of rounds after which it is finished
	known []bool      // by wave node: whether end is set
	full  map[int]int // a full round, and a later one to try
}

// earliest returns the first round after everything that node needs.
func (p placement) earliest(node int) int {
	for _, need := range p.needs[node] {
		if !p.isTask(need) && !p.known[need] {
			p.known[need] = true
			p.end[need] = p.earliest(need)
		}
	}
	return p.latest(node, p.end)
}

func (p placement) firstOpen(round int) int {
	later, full := p.full[round]
	if !full {
		return round
	}
	p.full[round] = p.firstOpen(later)
	return p.full[round]
}
