// The list. A row keeps its place: a settled one is struck out, and a new one goes to the end.
import { all, find, get } from "./dom.js";
import { REACTION_MS } from "./guard.js";

const MOST_FOLLOWED = 200;
const MOST_ROWS = 500;
/** @type {Map<string, number>} */
const addedAt = new Map();

export let timesChanged = 0;

const rows = () => all("#rows > li");

/** @param {HTMLElement} row */
const idOf = (row) => row.dataset.id ?? "";

/** @param {string} id */
export const rowOf = (id) => document.getElementById(`row-${id}`);

/** @param {string} id */
export const revisionOf = (id) => Number(rowOf(id)?.dataset.revision ?? 0);

/** @param {string} id */
export const justAdded = (id) => performance.now() < (addedAt.get(id) ?? -Infinity) + REACTION_MS;

/**
 * The ID of the row that stands this many places after another, if there is one.
 * @param {string} id
 * @param {number} places
 */
export function beside(id, places) {
  const ids = rows().map(idOf);
  return ids[ids.indexOf(id) + places];
}

/**
 * The IDs of the questions that await the person: those after this one, and then those before.
 * @param {string} id
 */
export function awaitingAfter(id) {
  const at = rows().map(idOf).indexOf(id);
  const others = [...rows().slice(at + 1), ...rows().slice(0, Math.max(at, 0))];
  return others
    .filter((row) => row.matches(".mine"))
    .map(idOf)
    .filter(mayAwait);
}

/** @type {Set<string>} The questions whose answers this page has sent. */
const answered = new Set();

/**
 * Whether a question may still need an answer, as far as the page knows. It may have no row yet.
 * @param {string} id
 */
export const mayAwait = (id) => !answered.has(id) && !rowOf(id)?.matches(".settled");

/**
 * @param {string} id
 * @param {boolean} isSent
 */
export function markSent(id, isSent) {
  if (isSent) answered.add(id);
  else answered.delete(id);
  rowOf(id)?.toggleAttribute("data-sending", isSent);
}

/** @param {string} id */
export function markCurrent(id) {
  for (const row of rows()) get("a", row).ariaCurrent = idOf(row) === id ? "true" : null;
  if (rowOf(id)?.checkVisibility()) rowOf(id)?.scrollIntoView({ block: "nearest" });
}

/** @param {string} id */
export const toggleSelected = (id) => find(`#row-${id} .select input`)?.click();

/**
 * Adds the rows that are new. Settled ones leave a hidden tab, and a list that is far too long.
 * @param {DocumentFragment} changes
 */
export function update(changes) {
  if (find(".row", changes)) timesChanged += 1;
  for (const row of all(".row", changes).filter((each) => !rowOf(idOf(each)))) {
    get("#arrivals").hidden = rows().length === 0;
    addedAt.set(idOf(row), performance.now());
    get("#rows").append(row);
  }
  if (!document.hidden && rows().length < MOST_ROWS) return;
  for (const row of all("#rows > .settled:not(:has([aria-current]))")) row.remove();
}

/**
 * Tells the service which rows the page has, so that it sends only what differs.
 * @param {string} openId It comes first, since it must be followed even if it has no row yet.
 */
export function described(openId) {
  const ids = new Set([openId, ...all("#rows > :not(.settled)").map(idOf), ...rows().map(idOf)]);
  const followed = [...ids].filter(Boolean).slice(0, MOST_FOLLOWED).reverse();
  return followed.map((id) => `${id}:${rowOf(id)?.dataset.version ?? ""}`).join(",");
}
