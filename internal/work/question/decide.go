package question

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// MaxPerTask is how many of one task's questions are settled with no person.
const MaxPerTask = 3

// Confidence is how sure a probe is.
type Confidence string

// The levels of confidence.
const (
	Low    Confidence = "low"
	Medium Confidence = "medium"
	High   Confidence = "high"
)

func levels() []Confidence { return []Confidence{Low, Medium, High} }

// Opinion is what one probe found.
type Opinion struct {
	Answer string
	// Smallest is the option of the smallest scope.
	Smallest   string
	Confidence Confidence
	HighStakes bool
	Because    string
}

var opinionKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[;\n]) *(answer|smallest|confidence|stakes|because):`)
})

// ParseOpinion reads "answer: A; smallest: B; confidence: high; stakes: low; because: C".
// It takes an answer and a confidence to be usable.
func ParseOpinion(text string) (o Opinion, usable bool) {
	keys := opinionKey().FindAllStringSubmatchIndex(text, -1)
	for i, at := range keys {
		end := len(text)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		value := strings.Trim(text[at[1]:end], " \t\n;")
		switch strings.ToLower(text[at[2]:at[3]]) {
		case "answer":
			o.Answer = value
		case "smallest":
			o.Smallest = value
		case "confidence":
			o.Confidence = Confidence(words(value))
		case "stakes":
			o.HighStakes = words(value) != "low"
		case "because":
			o.Because = value
		}
	}
	return o, words(o.Answer) != "" && slices.Contains(levels(), o.Confidence)
}

// Triage settles a question before any probe is spent on it, if it can: with an
// answer from the file, or by holding its task.
// earlier is every question on the board.
func Triage(q Question, answers Answers, earlier []Question) (_ Question, settled bool) {
	asked := 0
	answer, found := answers.Find(q)
	repeated := false
	for _, e := range earlier {
		if e.Task != q.Task || e.By == "" {
			continue
		}
		repeated = repeated || Same(e.Text, q.Text) && (!found || e.Answer == answer)
		if e.By != ByPerson {
			asked++
		}
	}
	switch q.Stakes = Stakes(q.Text); {
	case repeated:
		return q.held("it has had an answer to this, and asks again"), true
	case found && asked < len(answers)+MaxPerTask:
		q.Status, q.Answer, q.By = Answered, answer, ByFile
		return q, true
	case q.Stakes != "":
		return q.held(q.Stakes), true
	case asked >= MaxPerTask:
		return q.held("its task has had as many questions settled for it as it may"), true
	}
	return q, false
}

// Decide settles a question by the usable opinions, of which the first counts for most.
func Decide(q Question, opinions []Opinion) Question {
	var reasons []string
	smallest := ""
	for _, o := range opinions {
		reasons = append(reasons, strings.TrimSuffix(o.Answer+": "+o.Because, ": "))
		smallest = cmp.Or(smallest, o.Smallest)
		if o.HighStakes {
			q.Stakes = "a probe found the stakes high"
		}
	}
	q.Why = strings.Join(reasons, " / ")
	switch {
	case q.Stakes != "":
		return q.held(q.Stakes + " (" + q.Why + ")")
	case len(opinions) == 2 && Same(opinions[0].Answer, opinions[1].Answer):
		least := min(slices.Index(levels(), opinions[0].Confidence), slices.Index(levels(), opinions[1].Confidence))
		q.Status, q.Answer, q.By, q.Confidence = Answered, opinions[0].Answer, ByProbes, levels()[least]
	case smallest != "":
		q.Status, q.Answer, q.By, q.Confidence = Open, smallest, Assumption, Low
	default:
		return q.held("the probes gave nothing to go on")
	}
	return q
}

func (q Question) held(why string) Question {
	q.Status, q.Holds, q.Why = Open, true, why
	return q
}

// Reply is what the agent that asked is told.
func (q Question) Reply() string {
	lead := "The answer:"
	switch q.By {
	case ByProbes:
		lead = "No person is here. Two agents looked into it, and agree:"
	case Assumption:
		lead = "No person is here, and the question stays open for one. Go on with the option of the smallest scope, " +
			"keep it easy to change, and say so in your summary:"
	}
	return "You asked: " + q.Text + "\n\n" + lead + "\n\n" + q.Answer
}
