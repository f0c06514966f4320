package board

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"muster/internal/board/task"
	"muster/markdown"
)

// Markdown returns a task's title, description and sections as its file has them.
// Its files and checks are in the front matter, and so are not included.
func Markdown(t task.Task) string {
	var out strings.Builder
	out.WriteString("# " + oneLine(t.Title) + "\n")
	if text := protect(t.Description); text != "" {
		out.WriteString("\n" + text + "\n")
	}
	section := func(title, text string) {
		if text != "" {
			out.WriteString("\n## " + title + "\n\n" + text + "\n")
		}
	}
	section("Specs", protect(t.Specs))
	section("In scope", bullets(t.InScope))
	section("Out of scope", bullets(t.OutOfScope))
	section("Acceptance criteria", bullets(t.Criteria))
	section("Steps", checklist(t.Steps))
	section("Notes", protect(t.Notes))
	for _, s := range t.Sections {
		out.WriteString(strings.TrimRight("\n## "+oneLine(s.Title)+"\n\n"+protect(s.Text), "\n") + "\n")
	}
	return out.String()
}

// parseBody reads what follows a task's title.
func parseBody(body string, t *task.Task) {
	lead, sections := split(body)
	t.Description = unprotect(lead)
	for _, s := range sections {
		switch strings.ToLower(s.Title) {
		case "description":
			t.Description = paragraphs(t.Description, unprotect(s.Text))
		case "specs":
			t.Specs = paragraphs(t.Specs, unprotect(s.Text))
		case "notes":
			t.Notes = paragraphs(t.Notes, unprotect(s.Text))
		case "in scope":
			t.InScope = append(t.InScope, listItems(s.Text)...)
		case "out of scope":
			t.OutOfScope = append(t.OutOfScope, listItems(s.Text)...)
		case "acceptance criteria":
			t.Criteria = append(t.Criteria, listItems(s.Text)...)
		case "steps":
			for _, item := range listItems(s.Text) {
				t.Steps = append(t.Steps, parseStep(item))
			}
		default:
			t.Sections = append(t.Sections, task.Section{Title: s.Title, Text: unprotect(s.Text)})
		}
	}
}

func paragraphs(first, second string) string { return markdown.Trim(first + "\n\n" + second) }

// split cuts a body at each line that starts with "## " and that CommonMark reads as a heading.
func split(body string) (lead string, sections []task.Section) {
	if !strings.Contains(body, "## ") {
		return markdown.Trim(body), nil
	}
	text, from := &lead, 0
	for node := markdown.Blocks(body).FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindHeading || node.Lines().Len() == 0 {
			continue
		}
		start, end := markdown.Line(body, node.Lines().At(0).Start)
		if title, ok := strings.CutPrefix(body[start:end], "## "); ok {
			*text = markdown.Trim(body[from:start])
			sections = append(sections, task.Section{Title: strings.TrimSpace(title)})
			text, from = &sections[len(sections)-1].Text, end
		}
	}
	*text = markdown.Trim(body[from:])
	return lead, sections
}

const verbatim = "markdown verbatim"

// protect fences text that would not read back as itself: text with a section
// heading, or with an open block that would swallow the next one.
func protect(text string) string {
	text = clean(text)
	if !strings.ContainsAny(text, "#`~<") || markdown.CheckNesting(text) != nil { // The write refuses the latter.
		return text
	}
	if lead, sections := split(text + "\n\n## next\n"); lead == text && len(sections) == 1 && unprotect(text) == text {
		return text
	}
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + verbatim + "\n" + text + "\n" + fence
}

func unprotect(text string) string {
	fence := text[:len(text)-len(strings.TrimLeft(text, "`"))]
	inner, opens := strings.CutPrefix(text, fence+verbatim+"\n")
	inner, closes := strings.CutSuffix(inner, "\n"+fence)
	if len(fence) < 3 || !opens || !closes || strings.Contains(inner, fence) {
		return text
	}
	return markdown.Trim(inner)
}

// clean makes text fit for a file: valid UTF-8, plain line endings, no blank lines around it.
func clean(text string) string { return markdown.Trim(markdown.Newlines(validText(text))) }

func validText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func oneLine(text string) string {
	parts := strings.FieldsFunc(clean(text), unicode.IsControl)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func bullets(items []string) string {
	var lines []string
	for _, item := range items {
		if item = oneLine(item); item != "" {
			lines = append(lines, "- "+item)
		}
	}
	return strings.Join(lines, "\n")
}

func checklist(steps []task.Step) string {
	var items []string
	for _, step := range steps {
		if step.Done {
			items = append(items, "[x] "+step.Text)
		} else {
			items = append(items, "[ ] "+step.Text)
		}
	}
	return bullets(items)
}

func parseStep(item string) task.Step {
	switch box := strings.ToLower(item[:min(len(item), 3)]); box {
	case "[x]", "[ ]":
		return task.Step{Text: strings.TrimSpace(item[3:]), Done: box == "[x]"}
	}
	return task.Step{Text: item}
}

// listItems loses no line: an indented one continues an item, and any other starts one.
func listItems(text string) []string {
	var items [][]string
	for line := range strings.Lines(text) {
		item := strings.TrimSpace(line)
		marker, rest, _ := strings.Cut(item, " ")
		switch kind := strings.TrimLeft(marker, "0123456789"); {
		case item == "":
		case marker == "-", marker == "*", marker == "+", kind != marker && (kind == "." || kind == ")"):
			items = append(items, []string{strings.TrimSpace(rest)})
		case len(items) > 0 && (line[0] == ' ' || line[0] == '\t'):
			items[len(items)-1] = append(items[len(items)-1], item)
		default:
			items = append(items, []string{item})
		}
	}
	var joined []string
	for _, lines := range items {
		if item := strings.TrimSpace(strings.Join(lines, " ")); item != "" {
			joined = append(joined, item)
		}
	}
	return joined
}
