package question

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"muster/fault"
	"muster/internal/board/task"
)

// anyQuestion is the key of the answer to whatever is asked, unless the stakes are high.
const anyQuestion = "*"

// Answers are given ahead of time. A key is a phrase of the question, a task's id, or "*".
type Answers map[string]string

// ParseAnswers reads a mapping in JSON or YAML.
func ParseAnswers(name, text string) (answers Answers, _ error) {
	const hint = `write it as {"words from the question": "the answer"}; see --print-answer-schema`
	if err := yaml.Unmarshal([]byte(text), &answers); err != nil {
		return nil, fault.New(fault.Usage, "%s: %w", name, err).WithHint(hint)
	}
	for key, answer := range answers {
		if key != anyQuestion && words(key) == "" || strings.TrimSpace(answer) == "" {
			return nil, fault.New(fault.Usage, "%s: the entry %q needs words in its key and an answer", name, key).WithHint(hint)
		}
	}
	return answers, nil
}

// Find returns the answer to a question: by the longest phrase that it holds, else by its task, else the one for all.
func (a Answers) Find(q Question) (answer string, found bool) {
	best, asked := "", " "+words(q.Text)+" "
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if phrase := words(key); len(phrase) > len(best) && strings.Contains(asked, " "+phrase+" ") {
			best, answer = phrase, a[key]
		}
	}
	if answer == "" {
		answer = a[q.Task]
	}
	if answer == "" && Stakes(q.Text) == "" {
		answer = a[anyQuestion]
	}
	return answer, answer != ""
}

// Same reports whether two texts differ only in case, spacing and punctuation.
func Same(a, b string) bool { return words(a) == words(b) }

// words keeps + and #, which tell C from C++ and C#.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '#'
	}), " ")
}

// Schema is the part of JSON Schema that describes an answers file.
type Schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Description string            `json:"description"`
	Type        string            `json:"type"`
	Properties  map[string]Schema `json:"properties,omitempty"`
	Others      *Schema           `json:"additionalProperties,omitempty"`
}

// SchemaFor describes the answers that work on some tasks may need. open are questions that have been asked already.
func SchemaFor(tasks []task.Task, open []Question) Schema {
	answer := func(description string) Schema { return Schema{Description: description, Type: "string"} }
	properties := map[string]Schema{anyQuestion: answer("The answer to any other question, unless its stakes are high")}
	for _, t := range tasks {
		properties[t.ID] = answer("The answer to any question about: " + t.Title)
	}
	for _, q := range open {
		properties[q.Text] = answer("The answer to this question, which is open")
	}
	return Schema{
		Dialect: "https://json-schema.org/draft/2020-12/schema", Type: "object", Properties: properties,
		Description: "Answers for --answers, in JSON or YAML. muster itself asks nothing; its agents may ask about their tasks.",
		Others:      new(answer("The answer to a question that holds the key's words, in that order. The longest key wins")),
	}
}
