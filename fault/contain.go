package fault

import (
	"log/slog"
	"runtime/debug"
)

// Contain runs work, and turns a panic in it into a logged error, so that a bug
// met in one pane or agent takes down no other. Work must release its locks with defer.
func Contain(what string, work func()) (err *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic in "+what, "cause", cause, "stack", string(debug.Stack()))
			err = New(Internal, "a bug in muster, in %s: %v", what, cause).WithHint("the server's log has the details")
		}
	}()
	work()
	return nil
}

// Try is Contain for work that can fail.
func Try(what string, work func() error) (err error) {
	if bug := Contain(what, func() { err = work() }); bug != nil {
		return bug
	}
	return err
}

// Go is Contain in a new goroutine, for work whose failure nobody waits for.
func Go(what string, work func()) { go func() { _ = Contain(what, work) }() }
