package api

import (
	"context"
	"time"

	"muster/fault"
	"muster/internal/base/duration"
)

// How long a wait lasts when its request does not say.
const (
	DefaultDelivery   = time.Minute
	DefaultTurnWait   = time.Hour
	DefaultOutputWait = time.Minute
	DefaultRunWait    = 4 * time.Hour
)

// answerMargin is how long past a wait's end the server has to say so.
const answerMargin = 10 * time.Second

// waiting is a request with a time limit, which the client keeps as well as the server.
type waiting interface {
	// limit returns the request's own field, and what it means if unset: 0 if only the server knows.
	limit() (*duration.Duration, time.Duration)
}

func (r *AgentStartRequest) limit() (*duration.Duration, time.Duration) { return &r.Timeout, 0 }

func (r *AgentWaitRequest) limit() (*duration.Duration, time.Duration) {
	return &r.Timeout, DefaultTurnWait
}

func (r *WaitOutputRequest) limit() (*duration.Duration, time.Duration) {
	return &r.Timeout, DefaultOutputWait
}

func (r *RunWaitRequest) limit() (*duration.Duration, time.Duration) {
	return &r.Timeout, DefaultRunWait
}

func (r *PromptRequest) limit() (*duration.Duration, time.Duration) {
	if r.Wait {
		return &r.Timeout, DefaultTurnWait
	}
	return &r.Timeout, DefaultDelivery
}

// allowance is the time of one call, over all its attempts. The zero value has no limit.
type allowance struct {
	field *duration.Duration
	whole time.Duration
	end   time.Time
}

func allowanceOf[Req any](req *Req) (a allowance) {
	if wait, ok := any(req).(waiting); ok {
		a.field, a.whole = wait.limit()
		a.whole = a.field.Or(a.whole)
	}
	return a
}

// attempt bounds one attempt, and leaves in the request only the time that remains.
// The clock starts with the first, so that starting a server does not count.
func (a *allowance) attempt(ctx context.Context, op string) (context.Context, context.CancelFunc) {
	switch {
	case a.whole == 0:
		return context.WithCancel(ctx)
	case a.end.IsZero():
		a.end = time.Now().Add(a.whole)
	default:
		*a.field = duration.Duration(max(time.Until(a.end).Round(time.Millisecond), time.Millisecond))
	}
	return context.WithDeadlineCause(ctx, a.end.Add(answerMargin),
		fault.New(fault.Timeout, "the server did not answer %s, which had %s", op, duration.Duration(a.whole)).WithHint("run `muster doctor`").Temporary())
}
