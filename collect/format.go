package collect

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/fault"
	"muster/markdown"
)

// version is that of the result and ticket formats.
const version = 1

// record is a result file: this as YAML front matter, then the body.
type record struct {
	Version int `yaml:"version"`
	Result  `yaml:",inline"`
	// Code is the commit that the result is about. It survives an amend or a rebase,
	// where the place of the result's own commit in history would prove nothing.
	Code string `yaml:"code"`
}

func (r record) encode() ([]byte, error) {
	front, err := yaml.Marshal(r)
	if err != nil {
		return nil, err
	}
	file := fmt.Appendf(nil, "---\n%s---\n", front)
	if r.Body != "" {
		file = fmt.Appendf(file, "\n%s\n", r.Body)
	}
	return file, nil
}

// fromFile decodes UTF-8, or UTF-16 with a byte order mark.
func fromFile(content string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", fault.New(Invalid, "the file is not text: %w", err).WithHint("save it as UTF-8")
	}
	return text, nil
}

// Front matter is bounded apart from the body, because YAML compares every pair of keys.
const (
	maxFront    = 256 << 10
	maxChildren = 2 * MaxDenied
	maxNodes    = 100 * MaxProposed
)

func boundedYAML(text string) (doc yaml.Node, _ error) {
	if len(text) > maxFront {
		return doc, fmt.Errorf("it has %d bytes; the limit is %d", len(text), maxFront)
	}
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return doc, err
	}
	for nodes, i := []*yaml.Node{&doc}, 0; i < len(nodes); i++ {
		if len(nodes[i].Content) > maxChildren {
			return doc, fmt.Errorf("it has over %d keys and values in one place", maxChildren)
		}
		if nodes = append(nodes, nodes[i].Content...); len(nodes) > maxNodes {
			return doc, fmt.Errorf("it has over %d keys and values", maxNodes)
		}
	}
	return doc, nil
}

func (r *record) readFront(front string) error {
	doc, err := boundedYAML(front)
	if err != nil {
		return err
	}
	return doc.Decode(r)
}

func decode(file []byte) (record, error) {
	text, err := fromFile(string(file))
	if err != nil {
		return record{}, err
	}
	front, body, err := markdown.Cut(markdown.Newlines(text))
	if err != nil || front == "" {
		return record{}, fault.New(Invalid, "the file does not start with front matter between two --- lines")
	}
	var r record
	if err := r.readFront(front); err != nil {
		return record{}, fault.New(Invalid, "the front matter is malformed: %.300s", line(err.Error()))
	}
	if r.Version != version {
		return record{}, fault.New(Invalid, "the format's version is %d, and this muster reads %d", r.Version, version)
	}
	r.Body = body
	r.Result = r.tidy()
	if err := r.Validate(); err != nil {
		return record{}, err
	}
	if len(r.Code) != 40 && len(r.Code) != 64 || strings.Trim(r.Code, "0123456789abcdef") != "" {
		return record{}, fault.New(Invalid, "the code %.70q is not a commit id", r.Code)
	}
	return r, nil
}
