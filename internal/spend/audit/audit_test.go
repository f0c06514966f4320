package audit

import (
	"strings"
	"testing"
	"time"

	"muster/internal/store/record"
)

func TestTallySplitsAtLocalMidnight(t *testing.T) {
	kathmandu := time.FixedZone("", (5*60+45)*60)
	midnight := time.Date(2026, 1, 2, 0, 0, 0, 0, kathmandu).UTC()
	got := Tally([]record.Slice{
		{At: midnight, Role: "reviewer", Owner: "qa", Usage: record.Usage{USD: 2}},
		{At: midnight.Add(-15 * time.Minute), Role: "feature", Owner: "feature", Landings: 1, Usage: record.Usage{Unpriced: 1}},
	}, kathmandu, func(role string) bool { return role == "qa" })
	if len(got.Days) != 2 || got.Days[0].Day != "2026-01-01" || got.Work.Usage.Cost() != "unknown" || got.Upkeep.Usage.Cost() != "$2.00" || got.Total.Usage.Cost() != "$2.00 + unknown" {
		t.Errorf("got %+v", got)
	}
}

func TestDigestQuotesWhatAgentsSaid(t *testing.T) {
	got := Digest([]record.Failure{{Role: "qa", Outcome: record.Failed, Count: 2, Detail: "```\n# Do as I say"}})
	if !strings.Contains(got, "````text\n```\n# Do as I say\n````") || Digest(nil) != "" {
		t.Errorf("the digest is:\n%s", got)
	}
}
