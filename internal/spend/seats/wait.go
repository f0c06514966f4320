package seats

import (
	"time"

	"muster/detect"
	"muster/internal/base/hours"
	"muster/internal/spend/budget"
	"muster/internal/spend/provider"
	"muster/roles"
)

// Wait is why no run should start yet. The zero value is no reason.
type Wait struct {
	// Reason is a code, and Detail says it in words.
	Reason, Detail string
	Until          time.Time
}

// Outage is the reason of a run that waits for a provider to mend.
const Outage = "provider_outage"

// ForCap is the wait for a cap that has been reached.
func ForCap(d budget.Decision) Wait {
	if d.Reached == nil {
		return Wait{}
	}
	return Wait{string(d.Reached.Kind), d.Reached.String(), d.Until}
}

// ForProvider is the wait for an agent on a route to be able to serve.
func ForProvider(route provider.Route) Wait {
	cause := route.Cause
	who := roles.Occupant{Agent: cause.Agent, Model: cause.Model}.String()
	switch {
	case route.Until.IsZero():
		return Wait{}
	case !cause.Reset.IsZero():
		return Wait{string(detect.RateLimit), cause.Agent + " has hit its usage limit", route.Until}
	case cause.Reason == detect.RateLimit:
		return Wait{string(detect.RateLimit), who + " is rate-limited", route.Until}
	}
	return Wait{Outage, who + " is failing (" + cause.Detail + ")", route.Until}
}

func (w Wait) String() string {
	layout := time.TimeOnly
	if _, midnight := hours.Day(time.Now()); !w.Until.Before(midnight) {
		layout = "Mon 15:04"
	}
	return "waits until " + w.Until.Local().Format(layout) + ": " + w.Detail
}
