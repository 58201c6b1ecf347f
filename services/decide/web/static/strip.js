// The messages in the strip above the pane. None of them takes the focus.
import { get } from "./dom.js";
import { keptInTab } from "./tab.js";

const TOAST_MS = 6000;
let toastTimer = 0;

/**
 * A link that opens a decision in the pane.
 * @param {string} id
 * @param {string} text
 */
function link(id, text) {
  const made = Object.assign(document.createElement("a"), { href: `/d/${id}`, textContent: text });
  Object.assign(made.dataset, { open: id });
  made.title = text;
  return made;
}

/**
 * Says how something that the person did is going.
 * @param {string} text
 */
export function toast(text, ms = TOAST_MS) {
  get("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => get("#toast").replaceChildren(), ms);
}

/**
 * Says what happened elsewhere to the open decision. With no text, it takes that away.
 * @param {string} id
 * @param {string} text
 */
export function news(id, text = "") {
  if (get("#news").textContent === text) return;
  get("#news").replaceChildren(text ? link(id, text) : "");
}

/** @type {import("./tab.js").Kept<{ id: string, text: string }>} */
const failures = keptInTab("failures");

export function showFailures() {
  get("#failures").replaceChildren(...failures.values().map(({ id, text }) => link(id, text)));
}

/**
 * Says that something which the person sent has failed. It stays until they follow it up.
 * @param {string} id
 * @param {string} text
 */
export function failure(id, text) {
  failures.set(id, { id, text });
  showFailures();
}

/** @param {string} id */
export function clearFailure(id) {
  failures.delete(id);
  showFailures();
}
