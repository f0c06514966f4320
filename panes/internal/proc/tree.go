package proc

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// MarkVariable carries a tree's mark in the environment of its processes. It, and
// on Linux a [Stamp], are the only traces left on a daemon that has dropped its parent and its session.
const MarkVariable = "MUSTER_TREE"

// detached is the mark of a process that is in no tree.
const detached = "none"

// killBound limits the wait for processes that even SIGKILL does not end at once.
const killBound = 2 * time.Second

// Tree is a session leader and all that it started: its descendants, its
// session, and whatever carries its mark. A process in another session that
// carries another mark has a life of its own, and is left out with its descendants.
type Tree struct {
	Root ID     `json:"root"`
	Mark string `json:"mark"`
}

// End hangs up on the trees, and kills what is left after the grace period.
func End(grace time.Duration, trees ...Tree) {
	if len(trees) == 0 {
		return
	}
	h := hunt{marks: map[string]bool{}, stamps: map[uint64]string{}, leaders: map[int]bool{}, known: map[ID]bool{}, since: trees[0].Root.Start}
	for _, tree := range trees {
		h.marks[tree.Mark], h.leaders[tree.Root.PID], h.known[tree.Root] = true, true, true
		h.stamps[stampFor(tree.Mark)] = tree.Mark
		h.since = min(h.since, tree.Root.Start)
	}
	delete(h.marks, "") // which every other process would match
	delete(h.stamps, 0)
	// SIGCONT lets a stopped job act on the hangup.
	signalAndWait(h.members(), time.Now().Add(grace), syscall.SIGHUP, syscall.SIGCONT)
	for deadline := time.Now().Add(killBound); ; {
		left := h.members()
		signalAndWait(left, deadline, syscall.SIGKILL)
		if len(left) == 0 || time.Now().After(deadline) {
			return
		}
	}
}

// KillSession kills every process in the session that leader leads, or led.
func KillSession(leader int) {
	for deadline := time.Now().Add(killBound); time.Now().Before(deadline); {
		var left []ID
		for _, p := range all() {
			if p.Session == leader {
				left = append(left, p.ID)
			}
		}
		if signalAndWait(left, deadline, syscall.SIGKILL); len(left) == 0 {
			return
		}
	}
}

func signalAndWait(ids []ID, deadline time.Time, signals ...syscall.Signal) {
	for _, id := range ids {
		for _, signal := range signals {
			if id.Alive() {
				_ = syscall.Kill(id.PID, signal) // fails only if it is gone or not ours
			}
		}
	}
	for _, id := range ids {
		id.Wait(deadline)
	}
}

// hunt finds the members of some trees, with one pass over the process table for all.
type hunt struct {
	marks   map[string]bool
	stamps  map[uint64]string // the mark that each stands for
	leaders map[int]bool
	known   map[ID]bool // found before, and so still ours when their parents have gone
	since   uint64      // nothing older can belong
}

func (h hunt) members() (found []ID) {
	table := slices.DeleteFunc(all(), func(p Info) bool { return p.Start < h.since })
	children, marks, sessions := map[int][]Info{}, map[int]string{}, map[int]bool{}
	ours := func(p Info) bool { return h.known[p.ID] || h.marks[marks[p.PID]] }
	for _, p := range table {
		children[p.Parent] = append(children[p.Parent], p)
		marks[p.PID] = markOf(p.PID)
		if marks[p.PID] == "" {
			marks[p.PID] = h.stamps[stampOf(p.PID)]
		}
		// A dead leader's pid is sure to mean our session only while one of ours is in it.
		if h.leaders[p.Session] && ours(p) {
			sessions[p.Session] = true
		}
	}
	visited := map[int]bool{}
	var visit func(Info)
	visit = func(p Info) {
		mark := marks[p.PID]
		if visited[p.PID] || mark != "" && !h.marks[mark] && !sessions[p.Session] {
			return
		}
		visited[p.PID], h.known[p.ID] = true, true
		found = append(found, p.ID)
		for _, child := range children[p.PID] {
			visit(child)
		}
	}
	for _, p := range table {
		if ours(p) || sessions[p.Session] {
			visit(p)
		}
	}
	return found
}

func markOf(pid int) string {
	for _, entry := range environ(pid) {
		if mark, ok := strings.CutPrefix(entry, MarkVariable+"="); ok {
			return mark
		}
	}
	return ""
}

// Marked returns env with the given mark in place of any other.
func Marked(env []string, mark string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, MarkVariable+"=") })
	return append(env, MarkVariable+"="+mark)
}

// Detached returns env for a daemon, in a session of its own, that must outlive
// the pane it is started from. The daemon must call [Detach].
func Detached(env []string) []string { return Marked(env, detached) }

// Detach drops the stamp that a [Detached] process has inherited. It would
// otherwise pass it on, and its children would end with a pane that is not theirs.
func Detach() {
	if os.Getenv(MarkVariable) == detached {
		Unstamp(os.Getpid())
	}
}
