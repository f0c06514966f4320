package site

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/detect"
)

// ToolHook applies the rules to an agent's use of a tool, and returns what the hook
// is to print. It runs among the agent's own processes, and needs no server.
func (r Rules) ToolHook(call detect.ToolCall) []byte {
	switch {
	case call.Event == detect.BeforeTool:
		r.before(call)
		if said := r.refused(r.foresee(call.Input, call.Dir)); len(said) > 0 {
			return call.Remark(strings.Join(said, "\n"))
		}
	case call.Event != detect.AskForTool:
		if text := r.after(call); text != "" {
			return call.Remark(text)
		}
	case r.Approve != nil:
		return call.Answer(r.denial(call))
	}
	return nil
}

// denial is why a call that the CLI would ask a person about may not run, or is empty. The CLI's
// caution about files is needless only where the kernel keeps them safe.
func (r Rules) denial(call detect.ToolCall) string {
	if r.Mode == Confined && slices.ContainsFunc(r.Approve, func(pattern string) bool {
		matched, _ := regexp.Match(pattern, call.Payload) // the settings were refused if it is bad
		return matched
	}) {
		return ""
	}
	return "This needs a person's approval, and muster runs you with nobody to ask. Do without it, and name it with --denied when you finish."
}

// before notes the state of the watched files, if the call concerns them.
func (r Rules) before(call detect.ToolCall) {
	if r.Notes == "" || r.Watch.Dir == "" || !r.Watch.concerns(call) {
		return
	}
	before := map[string]string{}
	for _, file := range r.Watch.Files {
		before[file] = r.Watch.fingerprint(file)
	}
	text, _ := json.Marshal(before)                 // plain data always encodes
	_ = os.WriteFile(r.callFile(call), text, 0o600) // a hook must not get in the agent's way
}

// refused leaves word of refusals for the user, and returns what the agent should be told.
func (r Rules) refused(said []string) []string {
	if r.Notes != "" {
		_ = r.note(refusedNotes, said...) // the agent hears of it all the same
	}
	if len(said) > 0 {
		said = append(said, "If you only chose the wrong place, use your own worktree, or $TMPDIR for tools and scratch files. "+
			"Otherwise do not work around this, as only the user can change muster's settings: do without, and name it with --denied when you finish.")
	}
	return said
}

// after returns what the agent should be told.
func (r Rules) after(call detect.ToolCall) string {
	said := r.refused(r.Explain(call.Output, call.Dir))
	var before map[string]string
	if text, err := os.ReadFile(r.callFile(call)); r.Notes != "" && err == nil && json.Unmarshal(text, &before) == nil {
		_ = os.Remove(r.callFile(call))
		for _, file := range r.Watch.Files {
			if before[file] != r.Watch.fingerprint(file) {
				path := filepath.Join(r.Watch.Dir, file)
				_ = r.note(changedNotes, path)
				said = append(said, "You have changed "+path+", which is the user's and outside your task. muster will hold the task for them to look. Say why in your summary.")
			}
		}
	}
	return strings.Join(said, "\n")
}

func (r Rules) callFile(call detect.ToolCall) string {
	return filepath.Join(r.Notes, fmt.Sprintf("call.%.8x", sha256.Sum256([]byte(call.ID))))
}
