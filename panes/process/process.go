// Package process answers for processes that are not in a pane.
package process

import "muster/panes/internal/proc"

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	info, err := proc.Stat(pid)
	return err == nil && !info.Zombie
}

// KillSession kills a session's leader and members, in whichever groups they are.
func KillSession(leader int) { proc.KillSession(leader) }
