// Package fault is the error that reaches a user: a stable code for scripts,
// the cause, and the next step.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// Code names a kind of failure. Scripts match on it, so it never changes.
type Code string

// Codes that many packages share. The rest are declared where they arise.
const (
	Internal  Code = "internal"
	Usage     Code = "usage"
	Timeout   Code = "timeout"
	Cancelled Code = "cancelled"
	TooLarge  Code = "too_large"
	DiskFull  Code = "disk_full"
	// Confined is what a process that muster confines may not do.
	Confined Code = "confined"
)

// Error is a failure that a person or a script can act on.
type Error struct {
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Hint      string `json:"hint"`
	Retryable bool   `json:"retryable"`

	cause error
}

// New returns an error whose message is formatted as by fmt.Errorf, %w included.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// WithHint sets the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Temporary marks a call that can succeed later, unchanged.
func (e *Error) Temporary() *Error {
	e.Retryable = true
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// From gives any non-nil error a code. Context added by wrapping stays in the message.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		whole := *known
		whole.Message = err.Error()
		return &whole
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "timed out").WithHint("allow more time with --timeout").Temporary()
	case errors.Is(err, context.Canceled):
		return New(Cancelled, "cancelled")
	// SQLite gives no errno, only its own words.
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), strings.Contains(err.Error(), "database or disk is full"):
		return New(DiskFull, "%w", err).WithHint("free some disk space and try again").Temporary()
	}
	return New(Internal, "%w", err).WithHint("run `muster doctor`")
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
