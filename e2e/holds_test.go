package e2e

import (
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

func TestAPersonsHoldOutlastsAFailure(t *testing.T) {
	for name, setback := range map[string]string{"the agent exits": "exit 1", "it gives up": "finish failed No luck", "it refuses": "finish refused No"} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", sandbox.Script("turn=1", "sh touch $MARKS/begun", untilFile(p.Sandbox, "go"), setback))
			p.Muster("fleet", "start", "--land", "merge").OK()
			p.Eventually("the agent is at work", func() bool { return p.Exists(p.Mark("begun")) })
			p.Muster("task", "hold", "t1", "needs-review", "--reason", "do not land").OK()
			p.Write(p.Root+"/go", "")
			p.Eventually("the setback is told", func() bool { return strings.Contains(p.Muster("logs").Stdout, "it keeps the hold that it has") })
			if held := p.show("t1").Task; held.Hold != task.NeedsReview || held.HoldReason != "do not land" {
				t.Errorf("the hold is %s: %s", held.Hold, held.HoldReason)
			}
		})
	}
}
