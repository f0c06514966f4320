// Gives pi the hooks that claude and codex have. muster defines the constants
// muster, trustedDir and timeout above this line.
import { spawn } from "node:child_process";

const endings = { aborted: "agent_aborted", error: "agent_error" };

export default function (pi) {
  // One at a time, so that events reach muster in order.
  let sent = Promise.resolve();
  const send = (name, ctx, fields) => {
    const payload = JSON.stringify({
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      ...fields,
    });
    sent = sent.then(() => new Promise((resolve) => {
      const hook = spawn(muster, ["hook"], { stdio: ["pipe", "ignore", "ignore"], timeout });
      hook.on("error", resolve).on("close", resolve);
      hook.stdin.on("error", () => {}).end(payload);
    }));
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
}
