package markdown

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Cut separates decoded text into front matter and body. The front matter is empty only if there
// is none: it starts with blank lines, so that YAML's line numbers are the file's.
func Cut(content string) (front, body string, err error) {
	start := len(content) - len(strings.TrimLeft(content, " \t\n"))
	opening, rest, _ := strings.Cut(content[start:], "\n")
	if strings.TrimSpace(opening) != "---" {
		return "", content, nil
	}
	firstLine, end := strings.Count(content[:start], "\n")+1, 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return strings.Repeat("\n", firstLine) + rest[:end], rest[end+len(line):], nil
		}
		end += len(line)
	}
	return "", "", Errorf(firstLine, "the front matter has no closing ---")
}

// Split is Cut with the front matter parsed. That is a mapping, empty if there is none.
func Split(content string) (front *yaml.Node, body string, err error) {
	source, body, err := Cut(content)
	if err != nil {
		return nil, "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		before, _, _ := strings.Cut(content, "---")
		return nil, "", yamlError(err, strings.Count(before, "\n")+1)
	}
	front = &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 {
		front = document.Content[0]
	}
	if front.Kind != yaml.MappingNode {
		return nil, "", Errorf(front.Line, "the front matter must be lines of `key: value`")
	}
	front.HeadComment = strings.TrimSpace(document.HeadComment + "\n" + front.HeadComment)
	front.FootComment = strings.TrimSpace(front.FootComment + "\n" + document.FootComment)
	return front, body, nil
}

// yamlError blames the line that YAML names, or else the given one.
func yamlError(err error, line int) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if number, rest, ok := strings.Cut(strings.TrimPrefix(cause, "line "), ": "); ok {
		if n, err := strconv.Atoi(number); err == nil {
			line, cause = n, rest
		}
	}
	return Errorf(line, "the front matter is not YAML: %s", cause)
}
