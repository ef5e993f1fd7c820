// Builds and updates the DOM. Strings only become text nodes, so no name or comment can act as HTML.

const handlerNames = new WeakMap();
const persistentNodes = new WeakSet();
const placeholders = new WeakMap();

const flatten = (children) => children.flat(Infinity).filter(Boolean);

/** Appending a persistent element to a template would move it out of the page, and lose its focus and scroll. */
function withPlaceholder(child) {
  if (!persistentNodes.has(child) || !child.isConnected) return child;
  const placeholder = new Comment();
  placeholders.set(placeholder, child);
  return placeholder;
}

/** Create an element. Children may be nested in arrays, and falsy ones are left out. */
export function element(tag, { dataset, style, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  const handlers = Object.keys(properties).filter((name) => name.startsWith("on"));
  Object.assign(node.dataset, dataset);
  Object.assign(node.style, style);
  handlerNames.set(node, handlers);
  node.append(...flatten(children).map(withPlaceholder));
  return node;
}

export function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...flatten(children));
  return node;
}

/** Mark an element that you keep a reference to, such as a chart or a form. `render` then inserts it unchanged. */
export function persistent(node) {
  persistentNodes.add(node);
  return node;
}

/**
 * Update the children of `parent` in place to match the templates, so that focus, scroll, selection and typed text
 * all stay. Give each row of a list a `data-key`, so that the focus stays with its row when the order changes.
 */
export function render(parent, ...templates) {
  const unused = new Set(parent.childNodes);
  const children = flatten(templates).map((child) => {
    const template = placeholders.get(child) ?? (child instanceof Node ? child : new Text(child));
    const node = findReusable(template, unused) ?? template;
    unused.delete(node);
    // A template that is itself inserted is patched too, which replaces the placeholders inside it.
    if (!persistentNodes.has(template)) patch(template, node);
    return node;
  });
  const focused = document.activeElement;
  for (const node of unused) if (node.parentNode === parent) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function findReusable(template, nodes) {
  if (nodes.has(template) || persistentNodes.has(template)) return template;
  for (const node of nodes) {
    const isMatch = node.nodeName === template.nodeName && node.dataset?.key === template.dataset?.key;
    if (isMatch && !persistentNodes.has(node)) return node;
  }
  return null;
}

function patch(from, to) {
  if (!(from instanceof Element)) {
    if (to.data !== from.data) to.data = from.data;
    return;
  }
  const oldDefault = defaultValue(to);
  // The user decides whether a <details> is open.
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name) && name !== "open") to.removeAttribute(name);
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) === value) continue;
    // The content security policy forbids setting a style as an attribute.
    if (name === "style") to.style.cssText = value;
    else to.setAttribute(name, value);
  }
  const names = handlerNames.get(from) ?? [];
  for (const name of [...(handlerNames.get(to) ?? []), ...names]) to[name] = from[name];
  handlerNames.set(to, names);
  render(to, ...from.childNodes);
  // A control that has been used ignores its default, and would go on showing the old choice.
  const newDefault = defaultValue(to);
  if (newDefault !== oldDefault && newDefault !== undefined && to.value !== newDefault) to.value = newDefault;
}

function defaultValue(node) {
  if (node instanceof HTMLSelectElement) return node.querySelector("option[selected]")?.value;
  return node instanceof HTMLInputElement && node.type === "date" ? node.defaultValue : undefined;
}

/** Set text only if it has changed, so that a screen reader does not repeat it at every poll. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const byId = (id) => document.getElementById(id);
export const paragraph = (text, className = "") => text && element("p", { className }, text);
export const div = (className, ...children) => element("div", { className }, children);
export const inline = (className, ...children) => element("span", { className }, children);
export const strong = (text, className = "") => element("strong", { className }, text);
export const link = (href, text, className = "") => element("a", { href, className }, text);

// The key stops `render` from reusing a focused button for a different action.
export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, dataset: { key: text }, ...properties }, text);
