package proc

import (
	"strings"
	"syscall"
	"time"
)

// MarkVariable carries a tree's mark in the environment of its processes. It is
// the only trace left on a daemon that has dropped its parent and its session.
const MarkVariable = "MUSTER_TREE"

// killBound limits the wait for processes that even SIGKILL does not end at once.
const killBound = 2 * time.Second

// Tree is a session leader and all that it started: its descendants, its
// session, and whatever carries its mark. A process that carries another mark
// has been given a life of its own, and is left out with its descendants.
type Tree struct {
	Root ID     `json:"root"`
	Mark string `json:"mark"`
}

// End hangs up on the tree, and kills what is left after the grace period.
func (t Tree) End(grace time.Duration) {
	known := map[ID]bool{t.Root: true}
	// SIGCONT lets a stopped job act on the hangup.
	signalAndWait(t.members(known), time.Now().Add(grace), syscall.SIGHUP, syscall.SIGCONT)
	for deadline := time.Now().Add(killBound); time.Now().Before(deadline); {
		left := t.members(known)
		if len(left) == 0 {
			return
		}
		signalAndWait(left, deadline, syscall.SIGKILL)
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

// members lists the tree's live processes. It adds them to known, so that they
// are still recognised once their parents have gone.
func (t Tree) members(known map[ID]bool) (found []ID) {
	children := map[int][]Info{}
	marks := map[int]string{}
	var table []Info
	// The root's pid is sure to mean our session only while one of ours is in it.
	ourSession := false
	for _, p := range all() {
		if p.Start < t.Root.Start {
			continue
		}
		table = append(table, p)
		children[p.Parent] = append(children[p.Parent], p)
		marks[p.PID] = markOf(p.PID)
		ourSession = ourSession || p.Session == t.Root.PID && (known[p.ID] || marks[p.PID] == t.Mark)
	}
	visited := map[int]bool{}
	var visit func(Info)
	visit = func(p Info) {
		mark := marks[p.PID]
		if visited[p.PID] || mark != "" && mark != t.Mark && p.Session != t.Root.PID {
			return
		}
		visited[p.PID], known[p.ID] = true, true
		found = append(found, p.ID)
		for _, child := range children[p.PID] {
			visit(child)
		}
	}
	for _, p := range table {
		if known[p.ID] || marks[p.PID] == t.Mark || ourSession && p.Session == t.Root.PID {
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
	marked := make([]string, 0, len(env)+1)
	for _, entry := range env {
		if !strings.HasPrefix(entry, MarkVariable+"=") {
			marked = append(marked, entry)
		}
	}
	return append(marked, MarkVariable+"="+mark)
}

// Detached returns env for a daemon, in a session of its own, that must outlive
// the pane it is started from.
func Detached(env []string) []string { return Marked(env, "none") }
