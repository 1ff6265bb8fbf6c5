// Making page elements. Users' text only ever enters a page as text nodes.

export function byId(id) {
  return document.getElementById(id);
}

/** Make an element. Children that are empty, false or missing are left out. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.onclick = onClick;
  return node;
}

export function image(className, source, description = "") {
  const node = element("img", className);
  node.alt = description;
  node.src = source;
  return node;
}

export function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function setPressed(node, isPressed) {
  node.setAttribute("aria-pressed", Boolean(isPressed));
}

/** What the page was written with. */
export const pageData = JSON.parse(byId("data").textContent);
