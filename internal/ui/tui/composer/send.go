package composer

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/ui/tui/ui"
)

func start(h *ui.Host, req api.WorkRequest, receipt func(string, error)) {
	// A preview would refuse tasks of the board that have to wait for others.
	req.Attended, req.Previewed = true, req.Text != ""
	ui.Try(h, api.WorkStart, req, func(cursor api.Cursor, err error) {
		warnings := cursor.Warnings
		cursor.Warnings = nil
		awaitDelivery(h, cursor, err, func(line string, err error) {
			if len(warnings) > 0 {
				line += " But " + strings.Join(warnings, "; ") + "."
			}
			receipt(line, err)
		})
	})
}

// awaitDelivery follows tasks until their agents have confirmed their briefings, or cannot yet.
func awaitDelivery(h *ui.Host, cursor api.Cursor, err error, receipt func(string, error)) {
	if err != nil {
		receipt("", err)
		return
	}
	client := h.Client
	begun := func(progress api.Progress) bool { return len(cursor.Tasks) != 1 && len(progress.Active) > 0 }
	ui.Follow(h, api.FollowRequest{Cursor: cursor, Delivered: true}, begun, func(error) {
		if h.Client != client {
			return // the person has switched projects, and the work has started
		}
		ui.Try(h, api.WorkReport, api.TaskIDs{Tasks: cursor.Tasks}, func(report api.Report, err error) {
			if err != nil || len(report.Work) != 1 {
				// They have started whatever went wrong since, and a refusal would invite a second start.
				receipt("Started "+english.Plural(len(cursor.Tasks), "task", "")+", in order.", nil)
				return
			}
			receipt(delivery(report.Work[0]))
		})
	})
}

func delivery(work api.Work) (string, error) {
	switch run := work.Run; {
	case work.Phase == api.Queued, run != nil && !run.Until.IsZero():
		return fmt.Sprintf("Queued: task %s %s.", work.Task, cmp.Or(work.Note, "waits its turn")), nil
	case run != nil && run.Delivered == run.Turn && run.Turn > 0:
		return fmt.Sprintf("Confirmed: %s has task %s.", run.Agent, work.Task), nil
	case run != nil && run.Outcome == record.Blocked:
		return fmt.Sprintf("Queued: %s gets task %s once you answer its dialog.", run.Agent, work.Task), nil
	case work.Phase == api.Working:
		return fmt.Sprintf("Task %s is under way.", work.Task), nil
	}
	return "", fault.New(dispatch.NotReady, "task %s did not start: %s", work.Task, work.Note)
}

// Prompt asks for text to send to running agents. A busy one gets it when it is free.
func Prompt(h *ui.Host, drafts *Drafts, names []string) {
	to := strings.Join(slices.Sorted(slices.Values(names)), ", ") // the draft must not depend on the sidebar's order
	Open(h, drafts, Form{
		Name: "prompt " + to, Title: "Prompt " + to, Placeholder: "A busy agent gets this when its turn ends.", Verb: "send",
		Submit: func(text string, done func(error)) {
			h.Send(api.Command{Verb: api.HandBack})
			all := collect(h, len(names), done)
			for _, name := range names {
				drafts.once(name, text, all, func(receipt func(string, error)) { prompt(h, name, text, receipt) })
			}
		},
	})
}

func prompt(h *ui.Host, name, text string, receipt func(string, error)) {
	ui.Try(h, api.AgentPrompt, api.PromptRequest{Name: name, Text: text, ID: rand.Text(), Queue: true}, func(res api.AgentResult, err error) {
		if res.Turn != nil && res.Turn.Queued {
			receipt("Queued for "+name+".", err)
		} else {
			receipt("Confirmed by "+name+".", err)
		}
	})
}

// Feedback asks for text to send to the author of a task that has stopped.
func Feedback(h *ui.Host, drafts *Drafts, work api.Work) {
	form := Form{
		Name: "feedback " + work.Task, Title: "Feedback on " + work.Title, Verb: "send",
		Placeholder: "What should change? The same agent gets this, in the same conversation.",
		Submit:      func(text string, done func(error)) { retry(h, work.Task, text, done) },
	}
	if work.Hold != "" {
		form.Title, form.About, form.Placeholder = "Reply on "+work.Title, work.Note, "The same agent gets this, in the same conversation."
	}
	Open(h, drafts, form)
}

// Retry takes a stopped task up again, and shows the receipt.
func Retry(h *ui.Host, task string) { retry(h, task, "", h.Report) }

func retry(h *ui.Host, task, message string, done func(error)) {
	h.Send(api.Command{Verb: api.HandBack})
	all := collect(h, 1, done)
	ui.Try(h, api.WorkRetry, api.RetryRequest{Task: task, Message: message, Options: api.Options{Attended: true}}, func(cursor api.Cursor, err error) {
		awaitDelivery(h, cursor, err, all.add)
	})
}

// receipts gathers the answers to one send.
type receipts struct {
	host    *ui.Host
	left    int
	lines   []string
	refused bool
	done    func(error)
}

func collect(h *ui.Host, count int, done func(error)) *receipts {
	h.Say("Sending…")
	return &receipts{host: h, left: count, done: done}
}

func (r *receipts) add(line string, err error) {
	if err != nil {
		line, r.refused = "Refused: "+ui.Explain(err)+".", true
	}
	r.lines, r.left = append(r.lines, line), r.left-1
	r.host.Say(strings.Join(r.lines, " "))
	switch {
	case r.left > 0:
	case r.refused:
		r.done(fault.New(fault.Usage, "%s", r.host.Notice.Text))
	default:
		r.done(nil)
	}
}
