// Gives pi the hooks that claude and codex have. muster defines the constants
// muster, trustedDir, timeout and toolHooks above this line.
import { spawn } from "node:child_process";

const endings = { aborted: "agent_aborted", error: "agent_error" };

// Resolves to what the hook prints.
const hook = (payload) => new Promise((resolve) => {
  let printed = "";
  const child = spawn(muster, ["hook"], { stdio: ["pipe", "pipe", "ignore"], timeout });
  child.on("error", () => resolve("")).on("close", () => resolve(printed));
  child.stdout.setEncoding("utf8").on("data", (text) => { printed += text; });
  child.stdin.on("error", () => {}).end(JSON.stringify(payload));
});

const toolHook = (name, event, ctx) => hook({
  hook_event_name: name, cwd: ctx.cwd, tool_use_id: event.toolCallId, tool_input: event.input, tool_response: event.content,
});

export default function (pi) {
  // One at a time, so that events reach muster in order.
  let sent = Promise.resolve();
  const send = (name, ctx, fields) => {
    const payload = {
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      ...fields,
    };
    sent = sent.then(() => hook(payload));
  };

  pi.on("project_trust", (event) => ({ trusted: event.cwd === trustedDir ? "yes" : "undecided" }));
  pi.on("session_start", (_, ctx) => send("session_start", ctx));
  pi.on("before_agent_start", (event, ctx) => send("before_agent_start", ctx, { prompt: event.prompt }));
  pi.on("agent_start", (_, ctx) => send("agent_start", ctx));
  pi.on("agent_end", async (event, ctx) => {
    const reply = event.messages.findLast((message) => message.role === "assistant");
    const text = reply?.content.filter((part) => part.type === "text").map((part) => part.text).join("\n");
    send(endings[reply?.stopReason] ?? "agent_end", ctx, { last_assistant_message: reply?.errorMessage ?? text });
    await sent; // the message is there by the time pi reports done
  });

  if (!toolHooks) return;
  pi.on("tool_call", async (event, ctx) => { await toolHook("PreToolUse", event, ctx); });
  pi.on("tool_result", async (event, ctx) => {
    const reply = await toolHook("PostToolUse", event, ctx);
    if (reply) return { content: [...event.content, { type: "text", text: "\n" + JSON.parse(reply).hookSpecificOutput.additionalContext }] };
  });
}
