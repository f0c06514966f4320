package clis

import (
	"errors"
	"fmt"
)

// dummyKey is 20 characters long, which is as much of a key as claude remembers approving.
const dummyKey = "sk-mock-000000000000"

// Install puts the CLI on the PATH, under its Name and, unless another has it,
// its Kind. It is onboarded, offline, and pointed at the mock model at
// modelURL. trusted is a repository that its user has trusted, or "".
func (h *Home) Install(c CLI, modelURL, trusted string) error {
	if err := c.check(); err != nil {
		return err
	}
	seed := map[string]func(modelURL, trusted string) error{"claude": h.seedClaude, "codex": h.seedCodex, "pi": h.seedPi}[c.Kind]
	return errors.Join(
		h.Link("node", installed(node)),
		h.Link(c.Name, installed(c.program)),
		h.Link(c.Kind, installed(c.program)),
		seed(modelURL, trusted),
	)
}

func (h *Home) seedClaude(modelURL, trusted string) error {
	h.Env = append(h.Env, "ANTHROPIC_BASE_URL="+modelURL, "ANTHROPIC_API_KEY="+dummyKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1", // a git clone in the background, which the above leave on
		"CLAUDE_CODE_MAX_RETRIES=2")                              // it would otherwise retry for three minutes
	projects := ""
	if trusted != "" {
		projects = fmt.Sprintf(`%q: {"hasTrustDialogAccepted": true}`, trusted)
	}
	return h.write(".claude.json", fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]}, "projects": {%s}}`, dummyKey, projects))
}

const codexConfig = `model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 2
`

func (h *Home) seedCodex(modelURL, trusted string) error {
	h.Env = append(h.Env, "CODEX_HOME="+h.Dir+"/.codex", "MOCK_MODEL_KEY="+dummyKey)
	config := fmt.Sprintf(codexConfig, modelURL)
	if trusted != "" {
		config += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", trusted)
	}
	return h.write(".codex/config.toml", config)
}

// seedPi has no use for trust: pi asks only where a project has pi settings, and a worktree does not inherit the answer.
func (h *Home) seedPi(modelURL, _ string) error {
	h.Env = append(h.Env, "PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1")
	return errors.Join(
		h.write(".pi/agent/settings.json",
			`{"defaultProvider": "mock", "defaultModel": "m", "retry": {"maxRetries": 2, "baseDelayMs": 200}}`),
		h.write(".pi/agent/models.json", fmt.Sprintf(
			`{"providers": {"mock": {"baseUrl": %q, "api": "anthropic-messages", "apiKey": %q, "models": [{"id": "m"}]}}}`, modelURL, dummyKey)),
	)
}
