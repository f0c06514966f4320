package fleet

import (
	"time"

	"muster/detect"
	"muster/internal/budget"
	"muster/internal/hours"
	"muster/internal/provider"
	"muster/roles"
)

// outage is the reason of a run that waits for a provider to mend.
const outage = "provider_outage"

func capWait(d budget.Decision) Wait {
	if d.Reached == nil {
		return Wait{}
	}
	return Wait{string(d.Reached.Kind), d.Reached.String(), d.Until}
}

func providerWait(route provider.Route) Wait {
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
	return Wait{outage, who + " is failing (" + cause.Detail + ")", route.Until}
}

func (w Wait) String() string {
	layout := time.TimeOnly
	if _, midnight := hours.Day(time.Now()); !w.Until.Before(midnight) {
		layout = "Mon 15:04"
	}
	return "waits until " + w.Until.Local().Format(layout) + ": " + w.Detail
}
