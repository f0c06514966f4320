// Sends forms without leaving the page, so that a refusal loses nothing that was typed.
import { refresh } from "./live.js";
import { isChanged } from "./morph.js";

let fading;

function notice(tone, message, hint = "") {
  const node = Object.assign(document.createElement("p"), { className: `notice ${tone}` });
  node.append(Object.assign(document.createElement("b"), { textContent: message }), ` ${hint}`);
  return node;
}

export function tell(tone, message, hint) {
  const toast = document.getElementById("toast");
  const dialog = tone === "bad" && document.querySelector("dialog[open] form");
  document.querySelector("dialog .notice")?.remove();
  if (dialog) {
    dialog.lastElementChild.before(Object.assign(notice(tone, message, hint), { role: "alert" }));
    return;
  }
  toast.replaceChildren(notice(tone, message, hint));
  clearTimeout(fading);
  fading = setTimeout(() => toast.replaceChildren(), tone === "bad" ? 15000 : 4000);
}

// ask gives the result of a request, or shows why there is none.
export async function ask(path, options) {
  try {
    const { result, error } = await (await fetch(path, options)).json();
    if (error) tell("bad", error.message, error.hint);
    return result;
  } catch {
    tell("bad", "the dashboard does not answer", "see that `muster web` is still running");
  }
}

export async function post(path, values) {
  const result = await ask(path, { method: "POST", body: new URLSearchParams(values) });
  if (result) tell("good", result.message);
  if (result?.location) location.assign(result.location);
  return result;
}

const sending = new WeakSet();

async function submit(event) {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (sending.has(form) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const values = new FormData(form, event.submitter);
  const fields = [...form.querySelectorAll("input, textarea, select")];
  // What a person left alone is not sent, so that it cannot undo what an agent wrote meanwhile.
  if ("changedOnly" in form.dataset) for (const field of fields) if (!isChanged(field)) values.delete(field.name);
  const sent = fields.map((field) => field.value).join();
  sending.add(form);
  const result = await post(form.getAttribute("action"), values);
  sending.delete(form);
  const typedSince = fields.map((field) => field.value).join() !== sent;
  if (result ? !typedSince : "onChange" in form.dataset) form.reset();
  if (result) form.closest("dialog")?.close();
  refresh();
}

export function handleForms() {
  document.addEventListener("submit", submit);
  document.addEventListener("change", ({ target }) => {
    if (target.form?.matches("[data-on-change]")) target.form.requestSubmit();
  });
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
  });
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.opens) document.getElementById(target.dataset.opens).showModal();
    if (target.matches("[data-closes]")) target.closest("dialog").close();
    if (target.closest("#toast")) document.getElementById("toast").replaceChildren();
  });
}
