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

/** @typedef {import("./sending.js").Sent} Sent */

/** @type {import("./tab.js").Kept<{ id: string, text: string, sent?: Sent }>} */
const failures = keptInTab("failures");

/** The forms that got no reply, and can be sent again. */
export const unconfirmed = () => failures.values().flatMap(({ sent }) => sent ?? []);

/**
 * Once the person changes a form, what they sent before is no longer what they mean.
 * @param {string} id
 */
export function keepFromBeingSentAgain(id) {
  const failed = failures.values().find((each) => each.id === id && each.sent);
  if (failed) failure(id, failed.text);
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** One failure is a link. Several are folded under their count, so that they cover nothing. */
export function showFailures() {
  const links = failures.values().map(({ id, text }) => link(id, text));
  if (links.length < 2) return get("#failures").replaceChildren(...links);
  const list = element("div", ...links);
  if (unconfirmed().length > 0) {
    list.append(Object.assign(element("button", "Send again"), { id: "send-again" }));
  }
  const summary = element("summary", `${links.length} answers did not go through`);
  get("#failures").replaceChildren(element("details", summary, list));
}

/**
 * Says that something which the person sent has failed. It stays until they follow it up.
 * @param {string} id
 * @param {string} text
 * @param {Sent} [sent] The form, if nobody knows whether it arrived.
 */
export function failure(id, text, sent) {
  failures.set(id, { id, text, sent });
  showFailures();
}

/** @param {string} id */
export function clearFailure(id) {
  failures.delete(id);
  showFailures();
}
