package mockmodel

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/setup/demo/scripted/script"
)

// model decides each reply. It does no waiting, as the server's lock is held around it.
type model struct {
	record     Record
	calls      map[string]*pending           // by call id
	seen       map[[sha256.Size]byte]bool    // by a prompt's place
	failed     map[[sha256.Size]byte]*cursor // likewise: what a retry takes up
	parked     map[string]*cursor            // by directory: what follows a background task
	deliveries map[string]int                // by briefing
}

func newModel() model {
	return model{
		calls: map[string]*pending{}, seen: map[[sha256.Size]byte]bool{}, failed: map[[sha256.Size]byte]*cursor{},
		parked: map[string]*cursor{}, deliveries: map[string]int{},
	}
}

// cursor is a place in a script. A retried request comes back to the same one.
type cursor struct {
	calls    []call // what remains of the last step
	steps    []script.Step
	briefing string // to be read; its steps follow
	failures int    // served from here
}

// pending is a call that the CLI has been asked to make.
type pending struct {
	call     call
	next     *cursor
	answered bool
}

// reply is some speech, which ends in a call, a failure or nothing.
type reply struct {
	speech  []script.Step // Say, Sleep and Stream
	call    *call
	failure *script.Failure
}

func say(text string) script.Step { return script.Step{Action: script.Say, Text: text} }

func saying(text string) *cursor { return &cursor{steps: []script.Step{say(text)}} }

func (m *model) reply(c conversation) reply {
	if c.side {
		return reply{speech: []script.Step{say(`{"title":"Mock task"}`)}}
	}
	at := &cursor{}
	for _, out := range c.outputs {
		if p := m.calls[out.callID]; p != nil {
			at = m.resume(p, out)
			m.record.Heard = append(append(m.record.Heard, out.text), c.remarks...)
		}
	}
	if parked := m.parked[c.dir]; parked != nil && c.notified {
		delete(m.parked, c.dir)
		at = parked
	}
	if len(c.prompts) == 0 {
		return m.advance(c, at)
	}
	last := c.prompts[len(c.prompts)-1]
	if at = m.failed[last.place]; at == nil {
		m.hear(c)
		at = m.begin(c, last.text)
	}
	delete(m.failed, last.place)
	r := m.advance(c, at)
	if r.failure != nil {
		m.failed[last.place] = at
	}
	return r
}

// hear records the new prompts. An earlier one that got no answer comes again with the next.
func (m *model) hear(c conversation) {
	for i, p := range c.prompts {
		if !m.seen[p.place] || i == len(c.prompts)-1 {
			m.seen[p.place] = true
			m.record.Prompts = append(m.record.Prompts, p.text)
			m.record.Models = append(m.record.Models, c.model)
			m.record.Offered = strings.Join(slices.AppendSeq(slices.Clone(c.remarks), maps.Keys(c.tools)), "\n")
		}
	}
}

func (m *model) begin(c conversation, prompt string) *cursor {
	if path := script.BriefingPath(prompt); path != "" {
		m.deliveries[path]++
		return &cursor{calls: []call{c.tools.read(path)}, briefing: path}
	}
	return following(script.FromPrompt(prompt))
}

func following(steps []script.Step, err error) *cursor {
	if err != nil {
		return saying(err.Error())
	}
	return &cursor{steps: steps}
}

func (m *model) resume(p *pending, out output) *cursor {
	if p.answered {
		return p.next
	}
	p.answered = true
	if poll, running := p.call.poll(out.text); running {
		p.next.calls = slices.Insert(slices.Clone(p.next.calls), 0, poll)
		return p.next
	}
	m.record.Results = append(m.record.Results, Result{Tool: p.call.tool, Input: p.call.about, Output: out.text, Failed: out.failed})
	if path := p.next.briefing; path != "" && out.failed {
		p.next = saying("I cannot read " + path)
	} else if path != "" {
		p.next = following(m.brief(path))
	}
	return p.next
}

var roleHeading = regexp.MustCompile(`(?m)^#+ Your role: (\S+)`)

// brief takes the text from the file, as a tool's output has line numbers and omissions.
func (m *model) brief(path string) ([]script.Step, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	role := "coder"
	if match := roleHeading.FindSubmatch(text); match != nil {
		role = string(match[1])
	}
	return script.FromBriefing(string(text), role, m.deliveries[path])
}

// advance goes from the cursor to the next call or failure, or to the end of the script.
func (m *model) advance(c conversation, at *cursor) (r reply) {
	calls, steps, excused := at.calls, at.steps, at.failures
	for len(calls) == 0 && len(steps) > 0 {
		step := steps[0]
		steps = steps[1:]
		switch step.Action {
		case script.Fail:
			if excused -= step.N; step.N == 0 || excused < 0 {
				at.failures++
				m.record.Failures++
				r.failure = &step.Failure
				return r
			}
		case script.Resolve:
			writes, err := script.Resolutions(c.dir)
			steps = slices.Concat(following(writes, err).steps, steps)
		case script.Exit:
			steps = nil
		default:
			switch calls = c.tools.perform(step, c.dir); {
			case calls == nil && step.Action == script.Ask:
				r.speech, steps = append(r.speech, say(step.Text)), nil
			case calls == nil:
				r.speech = append(r.speech, step)
			case step.Action == script.Background:
				m.parked[c.dir], steps = &cursor{steps: steps}, nil
			}
		}
	}
	if len(calls) == 0 {
		if !slices.ContainsFunc(r.speech, func(s script.Step) bool { return s.Action == script.Say }) {
			r.speech = append(r.speech, say("ok"))
		}
		return r
	}
	next := calls[0]
	next.id = fmt.Sprint("toolu_", len(m.calls))
	m.calls[next.id] = &pending{call: next, next: &cursor{calls: calls[1:], steps: steps, briefing: at.briefing}}
	r.call = &next
	return r
}
