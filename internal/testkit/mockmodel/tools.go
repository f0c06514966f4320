package mockmodel

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/setup/demo/scripted/script"
)

// object is JSON on its way out.
type object = map[string]any

// call is a use of one of the CLI's tools.
type call struct {
	id, tool, about string
	input           object
	patch           string // in place of input, for codex's free-form apply_patch
}

// toolset is the names of the tools on offer, which tell the CLIs apart.
type toolset map[string]bool

func (t toolset) add(tools []tool) {
	for _, tool := range tools {
		t[tool.Name] = true
		t.add(tool.Tools)
	}
}

func (t toolset) claude() bool { return t["Bash"] || t["Read"] }
func (t toolset) pi() bool     { return t["bash"] || t["read"] }

func (t toolset) cli() string {
	switch {
	case t.claude():
		return "claude"
	case t.pi():
		return "pi"
	}
	return "codex"
}

// needsPermission changes nothing, but is neither read-only nor on any list of allowed commands.
const needsPermission = "chmod u+w ."

// perform returns the calls that make up a step, or none if it is only speech to this CLI.
func (t toolset) perform(step script.Step, dir string) []call {
	path := step.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	switch step.Action {
	case script.Shell:
		return []call{t.shell(step.Text)}
	case script.Read:
		return []call{t.read(path)}
	case script.Write, script.Edit:
		if _, err := os.Stat(path); err == nil && t.claude() {
			return []call{t.read(path), t.change(step, path)} // claude refuses to change a file unread
		}
		return []call{t.change(step, path)}
	case script.Ask:
		return t.ask(step.Text)
	case script.Permission:
		c := t.shell(needsPermission)
		if t.claude() {
			c.input["description"] = step.Text
		} else if !t.pi() {
			c.input["sandbox_permissions"], c.input["justification"] = "require_escalated", step.Text
		}
		return []call{c}
	case script.Background:
		if t.claude() {
			c := t.shell(fmt.Sprint("sleep ", step.Duration.Seconds()))
			c.input["run_in_background"] = true
			return []call{c}
		}
	}
	return nil
}

func (t toolset) shell(command string) call {
	switch {
	case t.claude():
		return call{tool: "Bash", about: command, input: object{"command": command}}
	case t.pi():
		return call{tool: "bash", about: command, input: object{"command": command}}
	}
	return call{tool: "exec_command", about: command, input: object{"cmd": command, "yield_time_ms": codexYield}}
}

// codexYield is how many milliseconds codex waits for a command before it answers that the command is still running.
const codexYield = 30000

var stillRunning = regexp.MustCompile(`(?m)^Process running with session ID (\d+)`)

// poll returns the call that waits on, if the output says that c has not ended.
func (c call) poll(output string) (call, bool) {
	match := stillRunning.FindStringSubmatch(output)
	if match == nil {
		return call{}, false
	}
	input := object{"session_id": json.Number(match[1]), "chars": "", "yield_time_ms": codexYield}
	return call{tool: "write_stdin", about: c.about, input: input}, true
}

func (t toolset) read(path string) call {
	switch {
	case t.claude():
		return call{tool: "Read", about: path, input: object{"file_path": path}}
	case t.pi():
		return call{tool: "read", about: path, input: object{"path": path}}
	}
	return t.shell(shellquote.Join("cat", path))
}

func (t toolset) change(step script.Step, path string) call {
	write := step.Action == script.Write
	switch {
	case t.claude() && write:
		return call{tool: "Write", about: path, input: object{"file_path": path, "content": step.Text}}
	case t.claude():
		return call{tool: "Edit", about: path, input: object{"file_path": path, "old_string": step.Old, "new_string": step.Text}}
	case t.pi() && write:
		return call{tool: "write", about: path, input: object{"path": path, "content": step.Text}}
	case t.pi():
		return call{tool: "edit", about: path, input: object{"path": path, "edits": []object{{"oldText": step.Old, "newText": step.Text}}}}
	}
	change := "*** Add File: " + path + "\n" + prefixLines("+", step.Text)
	if !write {
		// A patch works on whole lines. If the file cannot be read, the patch fails in the CLI.
		old, _ := os.ReadFile(path)
		change = "*** Update File: " + path + "\n@@\n" +
			prefixLines("-", string(old)) + prefixLines("+", strings.Replace(string(old), step.Old, step.Text, 1))
	}
	return call{tool: "apply_patch", about: path, patch: "*** Begin Patch\n" + change + "*** End Patch\n"}
}

func prefixLines(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}

func (t toolset) ask(text string) []call {
	question := object{"header": "Question", "question": text, "options": []object{
		{"label": "Yes", "description": "Go ahead"}, {"label": "No", "description": "Do not"},
	}}
	var name string
	switch {
	case t["AskUserQuestion"]:
		name, question["multiSelect"] = "AskUserQuestion", false
	case t["request_user_input"]:
		name, question["id"] = "request_user_input", "question"
	case t["request_user_input_async"]:
		name, question = "request_user_input_async", object{"title": text, "options": []string{"Yes", "No"}}
	default:
		return nil
	}
	return []call{{tool: name, about: text, input: object{"questions": []object{question}}}}
}
