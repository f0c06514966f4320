// Package review shows one task: what was asked, what its agent said, what the
// gates found and the change itself, with the keys that decide its fate.
package review

import (
	"fmt"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/api"
	"muster/internal/base/patch"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
)

const sideways = 8

type view struct {
	host   *ui.Host
	drafts *composer.Drafts
	task   string

	asOf    string
	loading ui.Reload
	detail  api.TaskDetail
	diff    api.Diff
	patches []patch.File // one for each of diff.Files
	problem error

	document      *document // nil when it has to be laid out again
	top, left     int
	page          int
	contentsTop   int
	contentsWidth int
}

// Open shows a task.
func Open(h *ui.Host, drafts *composer.Drafts, task string) {
	h.Open(&view{host: h, drafts: drafts, task: task})
}

func (v *view) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case ui.Changed:
		e, _ := v.host.OfTask(v.task)
		if asOf := fmt.Sprint(e.Run.Commit, e.Run.Turn, e.Work.Status, e.Work.Phase, e.Work.Hold, e.Agent.Status); asOf != v.asOf {
			v.asOf = asOf
			v.loading.Ask(v.load)
		}
	case ui.Wheel:
		v.top += 3 * msg.By
	case ui.Click:
		if at := msg.Y - headRows + v.contentsTop; v.document != nil && msg.X < v.contentsWidth && at >= 0 && at < len(v.document.contents) {
			if row := v.document.contents[at].row; row >= 0 {
				v.top = row
			}
		}
	case tea.KeyPressMsg:
		v.top += ui.Step(msg, v.page)
		v.press(ui.KeyName(msg))
	}
}

func (v *view) press(key string) {
	e, _ := v.host.OfTask(v.task)
	switch key {
	case "esc", "q":
		v.host.Close(v)
	case "space":
		v.top += v.page
	case "left", "h":
		v.left = max(v.left-sideways, 0)
	case "right", "l":
		v.left += sideways
	case "n", "tab", "]":
		v.jump(1)
	case "p", "shift+tab", "[":
		v.jump(-1)
	case "r", "ctrl+l":
		v.loading.Ask(v.load)
	case "enter":
		if e.Agent.PaneID != "" {
			v.host.GoTo(e.Agent.PaneID)
		}
	case "v":
		if rivals := listing.Rivals(v.host.Entries, e); len(rivals) > 0 {
			next := max(slices.IndexFunc(rivals, func(rival listing.Entry) bool { return rival.Run.Started.After(e.Run.Started) }), 0)
			v.host.Close(v)
			Open(v.host, v.drafts, rivals[next].Work.Task)
		}
	default:
		if work := v.work(); work.Task != "" {
			Act(v.host, v.drafts, key, work)
		}
	}
}

// work is the task as it stands. A task that no run was asked for is known only from its details.
func (v *view) work() api.Work {
	if e, ok := v.host.OfTask(v.task); ok {
		return e.Work
	}
	return v.detail.Work
}

func (v *view) jump(by int) {
	if v.document == nil {
		return
	}
	starts := v.document.starts()
	at, exact := slices.BinarySearch(starts, v.top)
	if by < 0 || exact {
		at += by
	}
	if at >= 0 && at < len(starts) {
		v.top = starts[at]
	}
}

func (v *view) load(done func()) {
	ui.Try(v.host, api.TaskShow, api.ID{ID: v.task}, func(detail api.TaskDetail, err error) {
		wasOpen := v.detail.Task.ID != "" && !v.detail.Task.Status.Closed()
		if v.detail, v.problem, v.document = detail, err, nil; wasOpen && detail.Task.Status.Closed() {
			v.host.Close(v)
		}
		if run := detail.Work.Run; run != nil && run.Outcome.Final() && !run.Seen {
			ui.Call(v.host, api.RunSeen, api.ID{ID: run.ID}, "")
		}
		if detail.Task.Branch == "" {
			done()
			return
		}
		ui.Try(v.host, api.WorkDiff, api.DiffRequest{ID: v.task}, func(diff api.Diff, err error) {
			v.diff, v.problem, v.document = diff, err, nil
			v.patches, _ = patch.Files(diff.Patch, len(diff.Files), math.MaxInt)
			done()
		})
	})
}

func (v *view) Hints() (hints []ui.Hint) {
	if work := v.work(); work.Task != "" {
		hints = Keys(v.host, work)
	}
	e, _ := v.host.OfTask(v.task)
	if len(listing.Rivals(v.host.Entries, e)) > 0 {
		hints = append(hints, ui.Hint{Key: "v", Does: "next rival"})
	}
	if len(v.diff.Files) > 0 {
		hints = append(hints, ui.Hint{Key: "n p", Does: "files"})
	}
	if e.Agent.PaneID != "" {
		hints = append(hints, ui.Hint{Key: "enter", Does: "pane"})
	}
	return append(hints, ui.Hint{Key: "↑↓←→", Does: "scroll"}, ui.Hint{Key: "r", Does: "refresh"}, ui.Hint{Key: "esc", Does: "back"})
}
