package work

import (
	"cmp"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/store/record"
)

// order is what is stored of a job: what was asked for, and what the board and
// git cannot tell about how far it has come.
type order struct {
	Task    string      `json:"task"`
	Batch   string      `json:"batch"`
	Options api.Options `json:"options"`
	// Call is the API call that last asked for it.
	Call string `json:"call,omitempty"`
	// Dir is the folder that the user asked from.
	Dir      string    `json:"dir"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Named is set for a task from a plan that the user named, whose commands need no trust.
	Named bool `json:"named,omitempty"`

	Phase api.Phase `json:"phase"`
	Note  string    `json:"note,omitempty"`
	// Gate is where a parked job waits for a person's move or release, after
	// which it goes on by itself. Other parked jobs wait to be asked again.
	Gate *position `json:"gate,omitempty"`
	// Halted is how its last worker was stopped, if it was.
	Halted record.Outcome `json:"halted,omitempty"`

	// Holding is the hold that its worker is putting on the task as it ends.
	Holding *holding `json:"holding,omitempty"`

	SetUp bool `json:"set_up,omitempty"`
	// Merges are commits to merge into the branch before the author goes on.
	Merges []string `json:"merges,omitempty"`
	// Merging is the one of them that git is at, having begun in a clean worktree.
	Merging string `json:"merging,omitempty"`
	// Rebase is the base commit among Merges, from which the change is then measured.
	Rebase  string `json:"rebase,omitempty"`
	Repairs int    `json:"repairs,omitempty"`
	// Mended is the commit in which a fixer joined the prerequisites. The task's change starts after it.
	Mended string `json:"mended,omitempty"`
	// Answer is a person's answer to the question of a fixer or a reviewer.
	Answer string `json:"answer,omitempty"`
	// BuiltOn are the tasks whose work had not landed when the branch took it in.
	BuiltOn []string `json:"built_on,omitempty"`

	// Answered is the author's last turn whose result has been acted on and
	// found wanting. Message is what the next turn must be told.
	Answered int    `json:"answered,omitempty"`
	Message  string `json:"message,omitempty"`
	// Rounds counts corrections; Rejected is the change that the last one was about.
	Rounds     int    `json:"rounds,omitempty"`
	Rejected   string `json:"rejected,omitempty"`
	BaseWasRed bool   `json:"base_was_red,omitempty"`
	// Judging is the review that is under way.
	Judging *judging `json:"judging,omitempty"`
	// Approved has, by gate, the id of the patch that passed it.
	Approved map[string]string `json:"approved,omitempty"`
	Checked  bool              `json:"checked,omitempty"`
	// Tested is the id of the patch that last passed testing.
	Tested string `json:"tested,omitempty"`

	// Probes are the hidden tasks that are looking into its question.
	Probes []string `json:"probes,omitempty"`

	// Asked is how a person asked for the task to land, whatever Options.Land says.
	Asked config.Land `json:"asked,omitempty"`
	// Merge is the commit that is about to become the base.
	Merge string `json:"merge,omitempty"`
}

type holding struct {
	Reason string `json:"reason"`
	Gate   bool   `json:"gate,omitempty"`
}

// judging is what a review began with, which the next server could not tell from what it finds.
type judging struct {
	Patch string `json:"patch"`
	// Earlier is the role's last run before it, whose verdict does not count.
	Earlier string `json:"earlier,omitempty"`
}

type position struct {
	Status task.Status `json:"status"`
	Hold   task.Hold   `json:"hold"`
}

func positionOf(t task.Task) *position { return &position{t.Status, t.Hold} }

// passedBy reports whether a person has let the task through, rather than sent it back.
func (p position) passedBy(t task.Task) bool {
	sentBack := t.Status != p.Status && (t.Status.Unstarted() || t.Status == task.Active)
	return t.Hold == "" && !sentBack && p != *positionOf(t)
}

// landing is how the job's task is to land.
func (o order) landing() config.Land { return cmp.Or(o.Asked, o.Options.Land) }

func (o *order) enter(phase api.Phase, note string, gate *position) {
	if o.Phase, o.Note, o.Gate, o.Halted = phase, note, gate, ""; phase != api.Working {
		o.Holding, o.Judging = nil, nil // they are for a worker that takes over after a crash
	}
}
