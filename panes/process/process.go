// Package process runs and answers for processes that are not in a pane.
package process

import "muster/panes/internal/proc"

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	info, err := proc.Stat(pid)
	return err == nil && !info.Zombie
}
