// Building the page. Strings only ever become text nodes, so no name or comment can act as markup.

const handlers = new WeakMap();
const kept = new WeakSet();
const standIns = new WeakMap();

const present = (children) => children.flat(Infinity).filter(Boolean);

/** Putting a kept element into a pattern would take it out of the page, and its focus and scroll with it. */
function standIn(child) {
  if (!kept.has(child) || !child.isConnected) return child;
  const place = new Comment();
  standIns.set(place, child);
  return place;
}

/** An element with the given properties. Children may be nested in arrays; those that are falsy are left out. */
export function element(tag, properties = {}, ...children) {
  const { dataset, style, attributes = {}, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.dataset, dataset);
  Object.assign(made.style, style);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  handlers.set(
    made,
    Object.keys(rest).filter((name) => name.startsWith("on")),
  );
  made.append(...present(children).map(standIn));
  return made;
}

/** Mark an element that you hold on to, such as a chart or a form: `fill` then places it as it is. */
export function persistent(node) {
  kept.add(node);
  return node;
}

/**
 * Make the children look like those wanted, by changing what is there. So focus, scroll, selected text and
 * whatever has been typed all stay. The elements given serve only as a pattern, unless they are marked by `keep`.
 * Give each row of a list a `data-key`, so that the keyboard stays with its row when the order changes.
 */
export function render(parent, ...wanted) {
  const spare = new Set(parent.childNodes);
  const children = present(wanted).map((child) => {
    const pattern = standIns.get(child) ?? (child instanceof Node ? child : new Text(child));
    const old = spare.has(pattern) ? pattern : kept.has(pattern) ? null : firstLike(pattern, spare);
    spare.delete(old);
    // A pattern that is itself placed is filled too, for the kept elements within it.
    if (!kept.has(pattern)) copy(pattern, old ?? pattern);
    return old ?? pattern;
  });
  const focused = document.activeElement;
  for (const node of spare) if (node.parentNode === parent) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function firstLike(pattern, nodes) {
  for (const node of nodes) {
    if (node.nodeName === pattern.nodeName && node.dataset?.key === pattern.dataset?.key && !kept.has(node))
      return node;
  }
  return null;
}

function copy(from, to) {
  if (!(from instanceof Element)) {
    if (to.data !== from.data) to.data = from.data;
    return;
  }
  // Whether a <details> is open is the reader's choice.
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name) && name !== "open") to.removeAttribute(name);
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) === value) continue;
    // The content policy forbids setting a style as an attribute.
    if (name === "style") to.style.cssText = value;
    else to.setAttribute(name, value);
  }
  const names = handlers.get(from) ?? [];
  for (const name of [...(handlers.get(to) ?? []), ...names]) to[name] = from[name];
  handlers.set(to, names);
  render(to, ...from.childNodes);
}

/** Set text only when it changes, lest a screen reader repeat it at every poll. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const byId = (id) => document.getElementById(id);
export const paragraph = (text, className = "") => text && element("p", { className }, text);
export const div = (className, ...children) => element("div", { className }, children);
export const link = (href, text, className = "") => element("a", { href, className }, text);

// The key stops `fill` from turning the button that has the focus into one that does something else.
export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, dataset: { key: text }, ...properties }, text);
