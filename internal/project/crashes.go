package project

import (
	"muster/fault"
	"muster/panes/keeper"
)

// CrashLoop is the code for servers that keep dying.
const CrashLoop fault.Code = "server_crash_loop"

// Kept reports whether a keeper holds the panes of a project that has no server.
func (p Project) Kept() bool { return keeper.Running(p.Runtime()) }

// Crashing describes the crash loop that the project's server is in, or lately was. It is nil if there is none.
func (p Project) Crashing() *fault.Error {
	crashes, found := keeper.CrashLoop(p.Runtime())
	switch {
	case !found:
		return nil
	case crashes.GaveUp:
		return fault.New(CrashLoop, "the server died %d times in a row and is no longer being restarted; its panes still run", crashes.Count).
			WithHint("the cause is in %s; once it is mended, run `muster server start`", p.Log())
	}
	return fault.New(CrashLoop, "the server died %d times in a row within the last few minutes", crashes.Count).WithHint("the cause is in %s", p.Log())
}
