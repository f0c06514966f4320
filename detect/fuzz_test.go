package detect

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"muster/fault"
	"muster/internal/testkit/recording"
)

// FuzzEvidence gives a kind's tracker any evidence: parts parted by NUL, each a hook's payload or else
// output. Turns must begin and end by turns, the state must come to rest, and its detail be safe to print.
func FuzzEvidence(f *testing.F) {
	const hooks = `{"hook_event_name":"UserPromptSubmit","prompt":"[muster tabcdefg] hi"}` + "\x00\x1b]7501;state=working\a\x00" +
		"\x1b]7501;state=blocked:id=a/b:kind=auth:msg=NDI5\a\x00\x1b]7501;state=clear:id=a\a\x1b]7501;state=error\a\x00" +
		`{"hook_event_name":"Stop","last_assistant_message":"a\n\u001bb","background_tasks":[{}]}`
	for _, name := range Builtin().Names() {
		file, _ := kindFiles.ReadFile("kinds/" + name + ".toml")
		f.Add(string(file), hooks)
		f.Add(`like = "`+name+`"`, hooks)
	}
	for i, name := range recording.Names() {
		if rec, _ := recording.Load(name); i%6 == 0 {
			f.Add(`like = "`+strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })[0]+`"`, string(rec.Output()[:min(len(rec.Output()), 3000)]))
		}
	}
	f.Add("command = ['a']\ncomposer = {prompt = '^> (x)?', bottom = '^$', cursor = true}\nrules = [{status = 'error', region = 'last', match = '(a)|b'}]", "b\r\n> draft")
	f.Fuzz(func(t *testing.T, file, evidence string) {
		var user Kind
		if toml.Unmarshal([]byte(file), &user) != nil {
			return
		}
		kinds, err := Builtin().Overlay(map[string]Kind{"own": user})
		if err != nil {
			if !fault.Is(err, InvalidKind) {
				t.Errorf("the kind was refused with %v", err)
			}
			return
		}
		kinds.Recognise(strings.Fields(evidence))
		r, now := newReplay(kinds["own"], 120, 12), at(0)
		for part := range strings.SplitSeq(evidence, "\x00") {
			now = now.Add(time.Duration(len(part)%8) * 100 * time.Millisecond)
			if hook, err := ParseHook([]byte(part)); err == nil {
				checkLine(t, hook.Message)
				r.Hook(hook, now)
				part = ""
			}
			r.write(part, true, now)
			checkLine(t, r.state.Detail)
			if _, err := ParseStatus(string(r.state.Status)); err != nil || r.begun-len(r.outcomes) != count(r.Memory().InTurn) {
				t.Fatalf("%d turns began and %d ended, and the agent is %q with %+v", r.begun, len(r.outcomes), r.state, r.Memory())
			}
		}
		for range 10 {
			if due := r.Deadline(); !due.IsZero() {
				r.update(due)
			}
		}
		if !r.Deadline().IsZero() {
			t.Errorf("the agent is %s, and its tracker never stops asking for updates", r.state)
		}
	})
}

func count(set bool) int {
	if set {
		return 1
	}
	return 0
}

func checkLine(t *testing.T, line string) {
	if len(line) > 410 || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
		t.Errorf("%q is not a short plain line", line)
	}
}
