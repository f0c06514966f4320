// Draws a pane's screen. Its text is only ever set as text.

const drawn = new WeakMap();

function span(stroke) {
  const node = document.createElement("span");
  node.textContent = stroke.text;
  if (stroke.class) node.className = stroke.class;
  if (stroke.fg) node.style.color = stroke.fg;
  if (stroke.bg) node.style.backgroundColor = stroke.bg;
  return node;
}

export function paint({ pane, cols, lines }) {
  const screen = document.querySelector(`[data-screen="${CSS.escape(pane)}"]`);
  if (!screen) return;
  const rows = screen.firstElementChild ?? screen.appendChild(document.createElement("div"));
  rows.style.setProperty("--cols", cols);
  while (rows.children.length > lines.length) rows.lastChild.remove();
  lines.forEach((line, y) => {
    const row = rows.children[y] ?? rows.appendChild(document.createElement("div"));
    // An unchanged row keeps a selection in it.
    const key = JSON.stringify(line);
    if (drawn.get(row) !== key) row.replaceChildren(...line.map(span));
    drawn.set(row, key);
  });
}
