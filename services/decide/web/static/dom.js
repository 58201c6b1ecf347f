// Finds elements, and brings them up to date with HTML from the service.

/**
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {HTMLElement | null}
 */
export const find = (selector, root = document) => root.querySelector(selector);

/**
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {HTMLElement[]}
 */
export const all = (selector, root = document) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * An element that the page always has.
 * @param {string} selector
 * @param {ParentNode} root
 */
export function get(selector, root = document) {
  const found = find(selector, root);
  if (!found) throw new Error(`The page has no ${selector}`);
  return found;
}

/** @param {Event} event */
export const targetOf = (event) =>
  event.target instanceof HTMLElement ? event.target : document.body;

/** @param {Element} element */
export const takesText = (element) =>
  element.matches("textarea, select, input:not([type=radio], [type=checkbox])");

/** @param {string} html */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.importNode(template.content, true);
}

/** What the person has done to an element, and the service does not know. */
const OWN_ATTRIBUTES = ["checked", "open", "aria-current", "data-sending"];

/**
 * Changes only what differs, so that the focus, a selection and a click in progress survive.
 * @param {Element} shown
 * @param {Node} fresh
 * @param {string[]} kept Attributes to leave as they are.
 */
export function morph(shown, fresh, kept = []) {
  Idiomorph.morph(shown, fresh, {
    ignoreActiveValue: Boolean(document.activeElement?.matches("#comment-form textarea")),
    callbacks: { beforeAttributeUpdated: (name) => !kept.includes(name) },
  });
}

/**
 * Updates each element that has the ID of one of these.
 * @param {Iterable<Element>} fresh
 */
export function patch(fresh) {
  for (const each of [...fresh]) {
    const shown = document.getElementById(each.id);
    // Which view is current comes from the service. Which row is current does not.
    if (shown) morph(shown, each.cloneNode(true), each.id === "views" ? [] : OWN_ATTRIBUTES);
  }
}
