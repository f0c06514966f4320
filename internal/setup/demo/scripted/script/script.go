// Package script is the language that stands in for a model's decisions. The
// scripted agent performs it directly, and the tests' mock model performs it
// through a real agent's tools.
//
// A script is a fenced block in a briefing or a prompt, with one step a line:
//
//	```script role=coder turn=2
//	write hello.txt Hello\nworld
//	commit Say hello
//	finish done Said hello
//	```
//
// The steps are:
//
//	say TEXT               print TEXT
//	sh COMMAND             run a shell command
//	read PATH              read a file
//	write PATH TEXT        write TEXT and a final newline; \n, \t and \\ are escapes
//	edit PATH OLD => NEW   replace the first OLD, with the same escapes
//	rm PATH                git rm
//	resolve                keep both sides of every conflict in the tracked files
//	commit MESSAGE         git add -A, then git commit
//	sleep DURATION         work in silence
//	stream DURATION        print words slowly
//	background DURATION    end the turn with work still running; do the rest when it is over
//	ask QUESTION           block until a person answers
//	permission TEXT        block until a person allows it; a refusal ends the turn
//	finish STATUS SUMMARY  run muster finish
//	propose JSON           finish as done, with those proposals
//	approve [SUMMARY]      finish with the verdict approve
//	reject FINDINGS        finish with the verdict reject
//	error KIND [N]         fail the turn: rate_limit, usage_limit (which lifts in 3 s), auth,
//	                       server, request or drop; with N, fail N times and then carry on
//	exit [CODE]            quit
//
// Blank lines and lines that start with # are skipped. A step that fails is
// shown, and the script goes on.
//
// Of the blocks that match, the most specific wins: role counts for more than
// turn, and the first wins a tie. turn=N is the Nth delivery of one briefing
// to one process of the scripted agent, or to one mock model.
// A block without a role is for whoever does the task, so it matches every
// role but reviewer and fixer, whose briefings quote the task too.
//
// When no block in a briefing matches, a reviewer approves, a fixer resolves,
// commits and finishes, and any other role writes a file named after the task,
// commits and finishes; in a new project it first makes check.sh pass. Of the roles
// that only advise, the director and triage propose one task, plan proposes two
// the first time, and the rest find nothing.
//
// A prompt that names no briefing may also give steps on one line, as in
// "[[sleep 2s]] [[say Rested]]".
package script

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// block is one fenced script. A zero role or turn leaves it open.
type block struct {
	role, body string
	turn       int
}

// choose returns the body of the block in text that best fits the role and turn.
func choose(text, role string, turn int) (body string, found bool, err error) {
	best := -1
	// The fences may share their lines with a tag that was added to a prompt.
	fence := regexp.MustCompile("(?s)`{3,}script((?: [^\n`]*)?)\n(.*?)`{3,}")
	for _, match := range fence.FindAllStringSubmatch(strings.ReplaceAll(text, "\r\n", "\n"), -1) {
		b, err := parseBlock(match[1], match[2])
		if err != nil {
			return "", false, err
		}
		if rank := b.rank(role, turn); rank > best {
			best, body = rank, b.body
		}
	}
	return body, best >= 0, nil
}

func parseBlock(info, body string) (block, error) {
	b := block{body: body}
	for field := range strings.FieldsSeq(info) {
		key, value, _ := strings.Cut(field, "=")
		turn, _ := strconv.Atoi(value)
		switch {
		case key == "role" && value != "":
			b.role = value
		case key == "turn" && turn > 0:
			b.turn = turn
		default:
			return b, fmt.Errorf("script option %q: want role=NAME or turn=N", field)
		}
	}
	return b, nil
}

// rank is negative for a block that does not apply.
func (b block) rank(role string, turn int) int {
	rank := 0
	if b.role == role && role != "" {
		rank += 2
	} else if b.role != "" || role == reviewer || role == fixer {
		return -1
	}
	if b.turn == turn {
		rank++
	} else if b.turn != 0 {
		return -1
	}
	return rank
}

// FromPrompt returns the steps in a prompt that names no briefing, or none.
func FromPrompt(prompt string) ([]Step, error) {
	body, found, err := choose(prompt, "", 1)
	if err != nil {
		return nil, err
	}
	if !found {
		for _, match := range regexp.MustCompile(`\[\[([a-z]+)( .*?)?\]\]`).FindAllStringSubmatch(prompt, -1) {
			if verbs()[match[1]] != nil {
				body += match[1] + match[2] + "\n"
			}
		}
	}
	return parse(body, "muster")
}
