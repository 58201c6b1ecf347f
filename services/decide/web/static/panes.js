// Fetches decisions as HTML for the pane, and keeps them, so that opening one needs no network.
import { find, get, parse } from "./dom.js";

export const PATIENCE_MS = 20000;

/** The end of a URL that keeps the view which the page shows. */
export const query = get("main").dataset.query ?? "";

/** @type {Map<string, HTMLElement>} */
const kept = new Map();
/** @type {Set<string>} */
const onTheWay = new Set();

/** @param {HTMLElement | undefined} article */
export const revisionOf = (article) => Number(article?.dataset.revision ?? -1);

/**
 * Sends a request. The reply is a decision, or else a page that says what went wrong.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const reply = await fetch(url, { ...options, signal, headers: { "Decide-Part": "pane" } });
  const html = parse(await reply.text());
  return { article: find("article", html), problem: find("[role=alert]", html)?.textContent };
}

/** @param {HTMLElement} article */
export function keep(article) {
  const id = article.dataset.id ?? "";
  if (revisionOf(article) >= revisionOf(kept.get(id))) kept.set(id, article);
}

/** @param {string} id */
export const copyOf = (id) =>
  /** @type {HTMLElement | undefined} */ (kept.get(id)?.cloneNode(true));

/**
 * Takes a refusal out of a kept decision, once it has been shown.
 * @param {string} id
 */
export const forgetRefusal = (id) => kept.get(id)?.querySelector("[role=alert]")?.remove();

/**
 * Fetches a decision, unless this revision is here or on its way. It says whether one came.
 * @param {string} id
 * @param {number} revision
 */
export async function fetchIfNeeded(id, revision) {
  if (onTheWay.has(id) || revisionOf(kept.get(id)) >= revision) return false;
  onTheWay.add(id);
  // After a failure it is asked for again with the live connection's next message.
  const reply = await request(`/d/${id}${query}`).catch(() => null);
  onTheWay.delete(id);
  const before = revisionOf(kept.get(id));
  if (reply?.article) keep(reply.article);
  return revisionOf(kept.get(id)) > before;
}
