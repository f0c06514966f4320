// Moves and renames cards, by pointer or by keyboard. The server says which moves are allowed.
import { ask, post, tell } from "./forms.js";
import { hold, refresh } from "./live.js";

const columns = () => [...document.querySelectorAll(".column")];
const statusOf = (node) => node.closest(".column").dataset.status;
const movesOf = (card) => ask(`/tasks/${card.dataset.task}/moves`);

async function move(card, status) {
  if (status === statusOf(card)) return;
  const final = status === "done" || status === "cancelled";
  if (final && !confirm(`Move ${card.dataset.task} to ${status}? It cannot be opened again.`)) return;
  if (await post(`/tasks/${card.dataset.task}/move`, { status })) refresh();
}

async function chooseMove(card) {
  const moves = await movesOf(card);
  if (!moves?.length) return;
  const dialog = document.getElementById("move");
  dialog.querySelector("h2").textContent = `Move ${card.dataset.task} to`;
  dialog.querySelector(".choices").replaceChildren(...moves.map((status) => {
    const button = Object.assign(document.createElement("button"), { textContent: status, value: status });
    button.addEventListener("click", () => {
      dialog.close();
      move(card, status);
    });
    return button;
  }));
  dialog.showModal();
}

// shift moves a card to the nearest column on one side that will have it.
async function shift(card, step) {
  const moves = await movesOf(card);
  if (!moves) return;
  const all = columns().map(statusOf);
  if (step < 0) all.reverse();
  const status = all.slice(all.indexOf(statusOf(card)) + 1).find((candidate) => moves.includes(candidate));
  if (status) move(card, status);
  else tell("warn", `${card.dataset.task} cannot move that way`);
}

function rename(card) {
  // A phone has no Escape, so the button that began an edit also cancels it.
  if ("editing" in card.dataset) return card.querySelector("textarea").dispatchEvent(new Event("cancel"));
  const title = card.querySelector(".title");
  const field = Object.assign(document.createElement("textarea"), { value: title.textContent, enterKeyHint: "done", ariaLabel: `Title of ${card.dataset.task}` });
  const edit = (on) => {
    card.toggleAttribute("data-editing", on);
    card.draggable = !on;
    title.hidden = on;
  };
  const finish = () => {
    edit(false);
    title.focus();
    field.remove();
    refresh();
  };
  field.addEventListener("cancel", finish);
  field.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") finish();
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (await post(`/tasks/${card.dataset.task}/edit`, { title: field.value })) finish();
  });
  edit(true);
  title.after(field);
  field.focus();
  field.select();
}

function neighbour(card, step) {
  const filled = columns().filter((column) => column.querySelector(".card"));
  const cards = filled[filled.indexOf(card.closest(".column")) + step]?.querySelectorAll(".card");
  return cards?.[Math.min([...card.parentNode.children].indexOf(card), cards.length - 1)];
}

function onKey(event) {
  const card = event.target.closest(".card");
  if (!card || event.target.matches("textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  const go = (other) => other?.querySelector(".title").focus();
  const sideways = (step) => (event.shiftKey ? shift(card, step) : go(neighbour(card, step)));
  const action = {
    ArrowUp: () => go(card.previousElementSibling),
    ArrowDown: () => go(card.nextElementSibling),
    ArrowLeft: () => sideways(-1),
    ArrowRight: () => sideways(1),
    m: () => chooseMove(card),
    e: () => rename(card),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function handleDrags(board) {
  let dragged;
  board.addEventListener("dragstart", async (event) => {
    if (!event.target.matches?.(".card")) return;
    const card = (dragged = event.target);
    hold(true);
    event.dataTransfer.setData("text/plain", card.dataset.task);
    event.dataTransfer.effectAllowed = "move";
    card.classList.add("dragged");
    const moves = await movesOf(card);
    if (dragged === card) for (const column of columns()) column.classList.toggle("welcoming", !!moves?.includes(statusOf(column)));
  });
  for (const name of ["dragenter", "dragover"]) {
    board.addEventListener(name, (event) => {
      const over = event.target.closest(".column");
      if (!dragged || !over) return;
      event.preventDefault();
      for (const column of columns()) column.classList.toggle("over", column === over);
    });
  }
  board.addEventListener("drop", (event) => {
    if (!dragged) return;
    event.preventDefault();
    move(dragged, statusOf(event.target));
  });
  board.addEventListener("dragend", () => {
    dragged?.classList.remove("dragged");
    dragged = null;
    for (const column of columns()) column.classList.remove("welcoming", "over");
    hold(false);
  });
}

export function handleBoard() {
  const board = document.getElementById("columns");
  board.addEventListener("keydown", onKey);
  board.addEventListener("click", ({ target }) => ({ rename, move: chooseMove })[target.dataset.card]?.(target.closest(".card")));
  handleDrags(board);
}
