package provider

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"muster/detect"
	"muster/roles"
)

var now = time.Date(2026, 12, 31, 14, 0, 0, 0, time.UTC)

func TestResetTime(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"You've hit your limit · resets 3pm":                                     time.Hour,
		"You've hit your session limit · resets 4:30pm (Europe/Oslo)":            90 * time.Minute,
		"You've hit your limit · resets 12am":                                    10 * time.Hour,
		"You've hit your weekly limit · resets Jan 2, 2pm (UTC)":                 48 * time.Hour,
		"You've hit your weekly limit · resets Jan 2 at 2pm":                     48 * time.Hour,
		"You've hit your usage limit. Try again at 1:00 PM.":                     23 * time.Hour,
		"You've hit your usage limit, or try again at Jan 1st, 2027 2:05 PM.":    24*time.Hour + 5*time.Minute,
		"You have hit your ChatGPT usage limit. Try again in ~42 min.":           42 * time.Minute,
		"usage limit: try again in 1 day, 2 hours and 3 minutes":                 26*time.Hour + 3*time.Minute,
		"Please try again in 1m30s":                                              90 * time.Second,
		"Please try again in 20ms":                                               time.Second,
		"Claude AI usage limit reached|1798729200":                               time.Hour,
		"still limited, though it resets 1:58pm":                                 time.Minute,
		"rate limit reached":                                                     0,
		"resets 3pm (Nowhere/Land)":                                              0,
		"try again in 2 months":                                                  0,
		"try again in 99999999999999999999999 days":                              0,
		"429 rate_limit_error; retrying in 2s, attempt 3/10; please retry later": 0,
	} {
		if reset, known := ResetTime(message, now); known != (want != 0) || known && reset.Sub(now) != want {
			t.Errorf("%q gives %v, %v", message, reset, known)
		}
	}
}

func TestRoute(t *testing.T) {
	p := Default()
	link := func(agent, model, fallback string) roles.Binding {
		return roles.Binding{Occupant: roles.Occupant{Agent: agent, Model: model, Fallback: fallback}}
	}
	failed := func(who roles.Binding, times int, reason detect.Reason, detail string) (o Outage) {
		for range times {
			o = p.Worsen(o, who.Occupant, detect.State{Reason: reason, Detail: detail}, "mine", now)
		}
		return o
	}
	alone, backed, paused := link("claude", "big", ""), link("claude", "big", "codex"), link("claude", "big", roles.Pause)
	codex, small := link("codex", "", ""), link("claude", "small", "")
	limit := failed(alone, 1, detect.RateLimit, "try again in 2h")
	type chain = []roles.Binding
	for name, c := range map[string]struct {
		chain   chain
		outages []Outage
		request string
		later   time.Duration
		link    int
		wait    time.Duration
		giveUp  bool
	}{
		"healthy":                            {chain: chain{backed, codex}},
		"two errors earn a backoff":          {chain: chain{backed, codex}, outages: []Outage{failed(backed, 2, "", "")}, wait: 5 * time.Second},
		"three bring the fallback":           {chain: chain{backed, codex}, outages: []Outage{failed(backed, 3, "", "")}, link: 1},
		"the primary is tried again":         {chain: chain{backed, codex}, outages: []Outage{failed(backed, 3, "", "")}, later: 15 * time.Minute},
		"pause":                              {chain: chain{paused}, outages: []Outage{failed(paused, 3, "", "")}, wait: 15 * time.Minute},
		"everyone fails":                     {chain: chain{backed, codex}, outages: []Outage{failed(backed, 3, "", ""), failed(codex, 3, "", "")}, request: "mine", giveUp: true},
		"a rate limit holds its own request": {chain: chain{alone}, outages: []Outage{failed(alone, 3, detect.RateLimit, "")}, request: "mine", giveUp: true},
		"but not a new one":                  {chain: chain{alone}, outages: []Outage{failed(alone, 3, detect.RateLimit, "")}},
		"other errors hold nothing":          {chain: chain{alone}, outages: []Outage{failed(alone, 3, "", "")}, request: "mine"},
		"a limit holds every model":          {chain: chain{small}, outages: []Outage{limit}, wait: 2 * time.Hour},
		"and no other agent":                 {chain: chain{backed, small, codex}, outages: []Outage{limit}, link: 2},
		"until its reset":                    {chain: chain{alone}, outages: []Outage{limit}, request: "mine", later: 2 * time.Hour},
	} {
		route := p.Route(c.chain, c.outages, c.request, now.Add(c.later))
		if route.Link != c.link || route.GiveUp != c.giveUp || route.Until.IsZero() != (c.wait == 0) || c.wait != 0 && route.Until.Sub(now) != c.wait {
			t.Errorf("%s: %+v", name, route)
		}
	}
	if o := p.Worsen(failed(alone, 2, "", ""), alone.Occupant, detect.State{}, "", now.Add(time.Hour)); o.Errors != 1 {
		t.Errorf("errors an hour apart count as %d in a row", o.Errors)
	}
}

// Whatever a provider says, the wait ends and is no busy loop; and a time that it names is the one that is read.
func FuzzResetTime(f *testing.F) {
	for _, seed := range []string{
		"You've hit your session limit · resets 4:30pm (Europe/Oslo)", "try again at Jan 5th, 2027 3:04 PM",
		"Try again in ~42 min", "retry after 1 hour, 3.5s and 20ms", "Claude AI usage limit reached|1798729200",
	} {
		f.Add(seed, uint16(90))
	}
	f.Fuzz(func(t *testing.T, message string, minutes uint16) {
		if reset, known := ResetTime(message, now); known != reset.After(now) || reset.Sub(now) > maxReset {
			t.Fatalf("%q gave %v, %v", message, reset, known)
		}
		ahead := 1 + int(minutes)%(7*24*60)
		want := now.Add(time.Duration(ahead) * time.Minute)
		for _, said := range []string{
			fmt.Sprintf("try again in %d days, %d hours and %d minutes", ahead/60/24, ahead/60%24, ahead%60),
			want.Format("resets Jan 2 at 3:04pm"), fmt.Sprint("limit reached|", want.Unix()),
		} {
			if reset, _ := ResetTime(said, now); !reset.Equal(want) {
				t.Fatalf("%q gave %v, not %v", said, reset, want)
			}
		}
	})
}
