package panes

import (
	"slices"
	"strings"

	"muster/panes/internal/proc"
)

// inherited names the variables that describe where the client was run, rather
// than how the user has set things up. A final * matches any ending.
var inherited = []string{
	// A terminal.
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "TERM_FEATURES", "TERMCAP",
	"TERMINAL_EMULATOR", "COLUMNS", "LINES", "WINDOWID", "LC_TERMINAL", "LC_TERMINAL_VERSION", "VTE_VERSION",
	"XTERM_*", "ITERM_*", "KITTY_*", "WEZTERM_*", "GHOSTTY_*", "ALACRITTY_*", "KONSOLE_*", "GNOME_TERMINAL_*",
	"TERMINATOR_*", "TILIX_ID", "WT_SESSION", "WT_PROFILE_ID", "WARP_IS_LOCAL_SHELL_SESSION", "__CFBundleIdentifier",
	"VSCODE_INJECTION", "VSCODE_SHELL_INTEGRATION", "VSCODE_NONCE", "CURSOR_TRACE_ID", "ZED_TERM",
	"INSIDE_EMACS", "NVIM", "VIM_TERMINAL", "GPG_TTY", "SSH_TTY",
	// A shell.
	"SHLVL", "OLDPWD", "_",
	// A multiplexer.
	"TMUX", "TMUX_PANE", "STY", "WINDOW", "ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID",
	"HERDR_ENV", "HERDR_PANE_ID", "HERDR_TAB_ID", "HERDR_WORKSPACE_ID", "HERDR_SOCKET_PATH",
	"MUSTER_ENV", "MUSTER_PANE_ID", "MUSTER_TAB_ID", "MUSTER_WORKSPACE_ID", "MUSTER_SOCKET",
	"MUSTER_RUN", "MUSTER_ROLE", "MUSTER_BRIEF", proc.MarkVariable,
	// A parent agent.
	"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID",
	"CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI",
	"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "AI_AGENT", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE",
	// One git repository, as when the client is run from a hook.
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE",
	"GIT_SHALLOW_FILE", "GIT_NAMESPACE", "GIT_CONFIG_PARAMETERS", "GIT_REFLOG_ACTION",
}

// CleanEnv returns a client's environment fit for a pane: without the variables
// that mark another terminal, multiplexer, parent agent or git repository, and
// with TERM and COLORTERM describing ours. Settings and keys stay.
func CleanEnv(env []string) []string {
	clean := slices.DeleteFunc(lastOfEach(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(inherited, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return name == pattern || open && strings.HasPrefix(name, prefix)
		})
	})
	return append(clean, "TERM=xterm-256color", "COLORTERM=truecolor")
}

// DaemonEnv returns env for a server that is started in a session of its own.
// Without it, closing the pane that the server was started from would end it.
func DaemonEnv(env []string) []string { return proc.Detached(env) }

// lastOfEach drops all but the last entry of each name. Programs disagree on
// which of two counts.
func lastOfEach(env []string) (unique []string) {
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, ok := strings.Cut(entry, "="); ok && !seen[name] {
			seen[name] = true
			unique = append(unique, entry)
		}
	}
	slices.Reverse(unique)
	return unique
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
