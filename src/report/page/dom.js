// Finding and making elements. Users' text only ever becomes text nodes.

/** @type {<Id extends string>(id: Id) => PageElement<Id>} */
export const element = (id) => /** @type {never} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
  const node = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

/** @param {string} label @param {() => void} action */
export function button(label, action) {
  return Object.assign(make("button", {}, label), { onclick: action });
}

/** @param {HTMLElement} node @param {string} status */
export function setStatus(node, status) {
  node.textContent = node.dataset.status = status;
  return node;
}

/**
 * Where a browser gives the page no clipboard, the text is left selected.
 * @param {HTMLElement} control
 * @param {HTMLElement} source
 */
export async function copyFrom(control, source) {
  const isField = source instanceof HTMLInputElement;
  if (isField) source.select();
  else getSelection()?.selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(isField ? source.value : source.textContent);
    control.textContent = "Copied";
  } catch {
    control.textContent = "Selected";
  }
  setTimeout(() => (control.textContent = "Copy"), 1500);
}
