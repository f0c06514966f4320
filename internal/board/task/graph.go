package task

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"muster/fault"
)

// Graph is the order among a board's tasks: stated prerequisites, and waves.
//
// Node i is task i. Each wave adds one more node that follows its members and
// the wave before, so that edges grow with the tasks and not with their square.
type Graph struct {
	tasks []Task
	index map[string]int
	needs [][]int
}

// NewGraph indexes the tasks, which it keeps and does not change.
func NewGraph(tasks []Task) *Graph {
	g := &Graph{tasks: tasks, index: make(map[string]int, len(tasks)), needs: make([][]int, len(tasks))}
	for i := range tasks {
		g.index[tasks[i].ID] = i
	}
	type group struct{ plan, epic string }
	var groups []group
	waves := map[group]map[int][]int{}
	for i := range tasks {
		t := &tasks[i]
		for _, id := range t.After {
			if j, ok := g.index[id]; ok {
				g.needs[i] = append(g.needs[i], j)
			}
		}
		if t.Wave <= 0 {
			continue
		}
		key := group{t.Source.Plan, t.Epic}
		if waves[key] == nil {
			waves[key], groups = map[int][]int{}, append(groups, key)
		}
		waves[key][t.Wave] = append(waves[key][t.Wave], i)
	}
	for _, key := range groups {
		g.addWaves(waves[key])
	}
	return g
}

func (g *Graph) addWaves(members map[int][]int) {
	var earlier []int
	for _, wave := range slices.Sorted(maps.Keys(members)) {
		var needs []int
		for _, i := range members[wave] {
			g.needs[i] = append(g.needs[i], earlier...)
			// Work that a person set aside holds only those that name it.
			if s := g.tasks[i].Status; s != Cancelled && s != Icebox {
				needs = append(needs, i)
			}
		}
		g.needs = append(g.needs, append(needs, earlier...))
		earlier = []int{len(g.needs) - 1}
	}
}

func (g *Graph) isTask(node int) bool { return node < len(g.tasks) }

// Prerequisites returns, in board order, the tasks that one starts from and
// lands after: those it names, and those in earlier waves.
func (g *Graph) Prerequisites(id string) []Task {
	i, ok := g.index[id]
	if !ok {
		return nil
	}
	var found []int
	for queue := slices.Clone(g.needs[i]); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; g.isTask(node) {
			found = append(found, node)
		} else {
			queue = append(queue, g.needs[node]...)
		}
	}
	slices.Sort(found)
	var tasks []Task
	for _, node := range slices.Compact(found) {
		tasks = append(tasks, g.tasks[node])
	}
	return tasks
}

// sorted returns every node, each after those it needs unless a cycle prevents
// that, and the nodes of the first cycle found.
func (g *Graph) sorted() (order, cycle []int) {
	const unseen, open, closed = 0, 1, 2
	state := make([]uint8, len(g.needs))
	order = make([]int, 0, len(g.needs))
	var path []int
	var visit func(int)
	visit = func(node int) {
		if state[node] == open && cycle == nil {
			cycle = slices.Clone(path[slices.Index(path, node):])
		}
		if state[node] != unseen {
			return
		}
		state[node], path = open, append(path, node)
		for _, need := range g.needs[node] {
			visit(need)
		}
		state[node], path, order = closed, path[:len(path)-1], append(order, node)
	}
	for node := range g.needs {
		visit(node)
	}
	return order, cycle
}

// Cycle is a ring of tasks, each waiting for the next and the last for the first.
type Cycle []Task

// Cycle returns a ring of tasks that could never start, or nil.
func (g *Graph) Cycle() Cycle {
	_, nodes := g.sorted()
	var cycle Cycle
	for _, node := range nodes {
		if g.isTask(node) {
			cycle = append(cycle, g.tasks[node])
		}
	}
	return cycle
}

// Err returns the error that shows the cycle, or nil if there is none.
func (c Cycle) Err() error {
	if len(c) == 0 {
		return nil
	}
	names := make([]string, len(c))
	for i, t := range c {
		names[i] = t.ID
		if previous := c[cmp.Or(i, len(c))-1]; !slices.Contains(previous.After, t.ID) {
			names[i] += " (wave " + strconv.Itoa(t.Wave) + ")"
		}
	}
	return fault.New(Cyclic, "tasks wait for each other in a cycle: %s → %s", strings.Join(names, " → "), names[0]).
		WithHint("each waits for the next; remove one of those prerequisites")
}
