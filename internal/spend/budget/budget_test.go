package budget

import (
	"math"
	"testing"
	"time"

	"muster/internal/store/record"
)

func TestDecide(t *testing.T) {
	caps := Caps{Daily: 50, Tokens: 5000, Roles: map[string]float64{"qa": 5}}
	now := time.Date(2026, 3, 1, 23, 0, 0, 0, time.UTC)
	usd := func(usd float64) record.Usage { return record.Usage{USD: usd} }
	for name, c := range map[string]struct {
		gauges  []Gauge
		reached Kind
		near    int
	}{
		"under":                       {[]Gauge{caps.Gauge("", usd(39.99))}, "", 0},
		"at four fifths":              {[]Gauge{caps.Gauge("", usd(40))}, "", 1},
		"at the cap":                  {[]Gauge{caps.Gauge("", usd(50))}, Daily, 0},
		"a role at its own":           {[]Gauge{caps.Gauge("", usd(45)), caps.Gauge("qa", usd(5))}, Role, 1},
		"a role with none":            {[]Gauge{caps.Gauge("plan", usd(45))}, "", 0},
		"unpriced tokens":             {[]Gauge{caps.Gauge("", record.Usage{Unpriced: 5000})}, Daily, 0},
		"half of each":                {[]Gauge{caps.Gauge("", record.Usage{USD: 25, Unpriced: 2500})}, Daily, 0},
		"unpriced, in proportion":     {[]Gauge{caps.Gauge("qa", record.Usage{Unpriced: 500})}, Role, 0},
		"what never lifts goes first": {[]Gauge{caps.Gauge("", usd(60)), caps.OfRequest(1, usd(1))}, Request, 0},
	} {
		d, want := Decide(now, c.gauges...), time.Time{}
		if c.reached == Daily || c.reached == Role {
			want = now.Add(time.Hour)
		}
		if (d.Reached == nil) != (c.reached == "") || d.Reached != nil && d.Reached.Kind != c.reached || len(d.Near) != c.near || !d.Until.Equal(want) {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestCheckRefusesWhatIsNoCap(t *testing.T) {
	for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if (Caps{Daily: bad, Tokens: 1}).Check() == nil || (Caps{Daily: 1, Tokens: 1, Roles: map[string]float64{"qa": bad}}).Check() == nil {
			t.Errorf("%v passes", bad)
		}
	}
	if err := Default().Check(); err != nil {
		t.Error(err)
	}
}
