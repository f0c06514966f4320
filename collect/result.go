// Package collect is the result channel: an agent reports by committing
// .muster/results/RUN.md, and muster reads that file from the commit.
//
// The verdict never comes from a screen or a working tree, so it can be read with the
// agent gone and can be written with no server. A result counts only for the run and
// turn that it names, and only while the code is still the code that it was written about.
package collect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/fault"
	"muster/markdown"
	"muster/printable"
	"muster/worktree"
)

// Codes of this package's errors.
const (
	Invalid   fault.Code = "invalid_result"
	NotInARun fault.Code = "not_in_a_run"
)

// Limits, in bytes of UTF-8 except for MaxDenied.
const (
	MaxSummary = 2000
	MaxBody    = 1 << 20
	MaxDenied  = 100  // commands
	MaxCommand = 1000 // each denied command
	MaxFile    = 2 << 20
	maxRunID   = 100
)

// Status is how an agent says that its turn ended.
type Status string

// The statuses.
const (
	Done     Status = "done"
	Nothing  Status = "nothing"
	Refused  Status = "refused"
	Question Status = "question"
	Failed   Status = "failed"
)

// Verdict is a reviewer's decision.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
)

// Result is an agent's report on one turn. Once read or committed, its text is valid
// UTF-8 with no control characters but newlines and tabs, and Summary is one line.
type Result struct {
	Run     string   `json:"run"               yaml:"run"`
	Turn    int      `json:"turn"              yaml:"turn"`
	Status  Status   `json:"status"            yaml:"status"`
	Summary string   `json:"summary"           yaml:"summary"`
	Verdict Verdict  `json:"verdict,omitempty" yaml:"verdict,omitempty"`
	Denied  []string `json:"denied,omitempty"  yaml:"denied,omitempty"` // commands that the agent was not allowed to run
	Body    string   `json:"body,omitempty"    yaml:"-"`                // Markdown

	Proposals Proposals `json:"proposals,omitzero" yaml:"proposals,omitempty"`
}

// Path returns where a run's result is kept in a tree.
func Path(run string) string { return worktree.ResultsDir + "/" + run + ".md" }

// Validate says what is wrong with a result, as an [Invalid] or [fault.TooLarge] error.
func (r Result) Validate() error {
	if err := checkTurn(r.Run, r.Turn); err != nil {
		return err
	}
	switch {
	case !slices.Contains([]Status{Done, Nothing, Refused, Question, Failed}, r.Status):
		return fault.New(Invalid, "the status %.40q is not one of done, nothing, refused, question, failed", r.Status).
			WithHint("pass one of them with --status")
	case !slices.Contains([]Verdict{"", Approve, Reject}, r.Verdict):
		return fault.New(Invalid, "the verdict %.40q is neither approve nor reject", r.Verdict).WithHint("pass one of them with --verdict")
	case strings.TrimSpace(r.Summary) == "":
		return fault.New(Invalid, "the summary is empty").WithHint("say what happened in one line with --summary")
	case len(r.Summary) > MaxSummary:
		return fault.New(fault.TooLarge, "the summary has %d bytes; the limit is %d", len(r.Summary), MaxSummary).
			WithHint("shorten it, and put the rest in --body-file")
	case len(r.Body) > MaxBody:
		return fault.New(fault.TooLarge, "the body has %d bytes; the limit is %d", len(r.Body), MaxBody).WithHint("shorten it")
	case len(r.Denied) > MaxDenied || slices.ContainsFunc(r.Denied, func(command string) bool { return len(command) > MaxCommand }):
		return fault.New(fault.TooLarge, "the list of denied commands is over its limit: %d commands of %d bytes", MaxDenied, MaxCommand).
			WithHint("shorten it")
	}
	return r.Proposals.validate()
}

// checkTurn also makes sure that a run's id is safe as a file name.
func checkTurn(run string, turn int) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	if run == "" || len(run) > maxRunID || run[0] == '.' || strings.ContainsFunc(run, odd) {
		return fault.New(Invalid, "%.40q is not a run id", run)
	}
	if turn < 0 {
		return fault.New(Invalid, "the turn %d is negative", turn)
	}
	return nil
}

// checkVerdict requires a verdict of a review that was carried out, and of nothing else.
func (r Result) checkVerdict(needed bool) error {
	switch {
	case needed && r.Verdict == "" && (r.Status == Done || r.Status == Nothing):
		return fault.New(Invalid, "this run is a review, and the result has no verdict").
			WithHint("add --verdict approve or --verdict reject")
	case !needed && r.Verdict != "":
		return fault.New(Invalid, "this run is not a review, but the result has a verdict").WithHint("leave out --verdict")
	}
	return nil
}

// tidy makes an agent's text safe to store and to print.
func (r Result) tidy() Result {
	r.Summary = line(r.Summary)
	r.Body = strings.TrimLeft(strings.TrimRight(plain(r.Body), " \t\n"), "\n")
	r.Denied, r.Proposals = lines(r.Denied), r.Proposals.tidy()
	return r
}

func plain(text string) string {
	return printable.Replace(markdown.Newlines(text), utf8.RuneError, "\n\t")
}
