// Making and updating elements. Text is only ever set as text, so no name can become markup.

export const $ = (id) => document.getElementById(id);

// An element. A key such as `onclick` is a handler, and any other is an attribute.
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  element.live = {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on") || key === "value" || key === "checked") {
      element[key] = element.live[key] = value;
    } else if (value !== false && value != null) {
      element.setAttribute(key, value === true ? "" : value);
    }
  }
  return element;
}

// Give a parent these children. Elements that stay are kept, and so are the focus and any typing.
export function fill(parent, ...children) {
  const wanted = [...h("div", {}, children).childNodes];
  const keyOf = (node) => `${node.nodeName} ${node.dataset?.key}`;
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.childNodes]) if (!keys.has(keyOf(old))) old.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (old && keyOf(old) === keyOf(node)) update(old, node);
    else parent.insertBefore(node, old ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, node) {
  if (!node.live) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return;
  }
  for (const {name} of [...old.attributes]) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of node.attributes) old.setAttribute(name, value);
  fill(old, [...node.childNodes]);
  const {value, ...others} = node.live;
  Object.assign(old, others);
  if (value !== undefined && !old.isTypedIn) old.value = value;
}

addEventListener("input", ({target}) => { target.isTypedIn = target.matches("input"); }, true);
for (const done of ["change", "focusout"]) {
  addEventListener(done, ({target}) => { target.isTypedIn = false; }, true);
}
