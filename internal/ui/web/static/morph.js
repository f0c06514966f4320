// Brings the page up to date in place, and leaves alone what a person is in the middle of.

export function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return "defaultValue" in field && field.value !== field.defaultValue;
}

const fields = "input, textarea, select";
const isBusy = (node) => node.matches?.("dialog[open], [data-editing]") || (node.matches?.(fields) && isChanged(node));
const holdsWork = (node) => isBusy(node) || [...(node.querySelectorAll?.(`${fields}, [data-editing]`) ?? [])].some(isBusy);
// A form's field named "id" would hide the property.
const idOf = (node) => node.getAttribute?.("id");

export function morph(root, fresh) {
  const focused = document.activeElement;
  const known = new Map([...root.querySelectorAll("[id]")].map((node) => [idOf(node), node]));
  const wanted = new Set([...fresh.querySelectorAll("[id]")].map(idOf));
  const leftovers = [];

  function update(node, model) {
    if (node.nodeType !== Node.ELEMENT_NODE) {
      if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
      return;
    }
    if (isBusy(node) || node.hasAttribute("data-keep")) return;
    for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
      const value = model.getAttribute(name);
      if (name === "open" || value === node.getAttribute(name)) continue;
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    updateChildren(node, model);
    // A field that was once typed in no longer follows its attributes.
    if (node.type === "checkbox") node.checked = node.defaultChecked;
    else if (node.matches("input, textarea") && isChanged(node)) node.value = node.defaultValue;
  }

  function updateChildren(parent, model) {
    const spare = [...parent.childNodes].filter((node) => !idOf(node));
    const children = [...model.childNodes].map((child) => {
      const id = idOf(child);
      const at = id ? -1 : spare.findIndex((node) => node.nodeName === child.nodeName);
      const node = id ? known.get(id) : at >= 0 && spare.splice(at, 1)[0];
      return [node || document.importNode(child, child.hasAttribute?.("data-keep") ?? false), child];
    });
    const staying = new Set(children.map(([node]) => node));
    let next = parent.firstChild;
    const skipLeftovers = () => {
      for (; next && !staying.has(next); next = next.nextSibling) leftovers.push(next);
    };
    for (const [node] of children) {
      skipLeftovers();
      if (node === next) next = next.nextSibling;
      else parent.insertBefore(node, next);
    }
    skipLeftovers();
    for (const [node, child] of children) update(node, child);
  }

  updateChildren(root, fresh);
  // These go last, as what is inside them may have had a place elsewhere.
  for (const node of leftovers) if (!wanted.has(idOf(node)) && !holdsWork(node)) node.remove();
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}
