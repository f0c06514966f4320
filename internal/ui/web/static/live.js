// Keeps the page and its screens current, over one stream of events.
import { morph } from "./morph.js";
import { paint } from "./screen.js";

// The only markup that is ever parsed is a page from the dashboard itself.
const trusted = window.trustedTypes?.createPolicy("page", { createHTML: (text) => text });
const main = document.getElementById("main");
const retryMs = 2000;

let source, following, retry;
let stale = false, refreshing = false, held = false;

function report(word, tone) {
  const badge = document.getElementById("live");
  if (badge.textContent !== word) Object.assign(badge, { hidden: false, textContent: word, className: `badge ${tone}` });
}

// hold keeps the page still, as during a drag.
export function hold(on) {
  held = on;
  if (stale) refresh();
}

export async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale && !held) {
      stale = false;
      const began = performance.now();
      await load();
      // A page that is slow to make is asked for less often.
      if (stale) await new Promise((resolve) => setTimeout(resolve, Math.min(performance.now() - began, retryMs)));
    }
  } catch {
    reconnect();
  } finally {
    refreshing = false;
  }
}

async function load() {
  const have = main.querySelector("[data-have]")?.id ?? "";
  const response = await fetch(location.href, { headers: { Accept: "text/html", "Muster-Have": have } });
  const text = await response.text();
  if (!response.ok) return report(response.status === 404 ? "gone" : "out of date", "warn");
  if (held) return (stale = true);
  const page = new DOMParser().parseFromString(trusted?.createHTML(text) ?? text, "text/html");
  document.title = page.title;
  morph(main, page.getElementById("main"));
  if (source) report("live", "good");
  connect();
}

function connect() {
  const screens = [...main.querySelectorAll("[data-screen]")];
  const wanted = screens.map((screen) => screen.id).sort().join();
  if (document.hidden || (source && wanted === following)) return;
  disconnect();
  following = wanted;
  source = new EventSource(`/events?${new URLSearchParams(screens.map((screen) => ["screen", screen.dataset.screen]))}`);
  source.addEventListener("change", refresh);
  source.addEventListener("screen", (event) => paint(JSON.parse(event.data)));
  source.addEventListener("error", reconnect);
}

function disconnect() {
  clearTimeout(retry);
  source?.close();
  source = null;
}

function reconnect() {
  disconnect();
  report("offline", "bad");
  retry = setTimeout(connect, retryMs);
}

// A hidden tab gives up its stream: a browser has only six connections for all tabs.
export function follow() {
  document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : connect()));
  connect();
}
