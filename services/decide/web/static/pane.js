// The pane, which shows one decision. What it shows changes at once, and never under a person's
// hands: a change from elsewhere is announced, and renews only the parts that hold no input.
import * as bar from "./bar.js";
import { all, find, get, morph, patch, takesText } from "./dom.js";
import * as drafts from "./drafts.js";
import * as guard from "./guard.js";
import * as live from "./live.js";
import * as panes from "./panes.js";
import * as rows from "./rows.js";
import * as strip from "./strip.js";

const FETCHED_AHEAD = 3;
const LOOKING_MS = 1500;

/** The draft keys of the forms that are being sent. */
export const sending = new Set();

/** Whether the person opened this decision, or has entered something in it since it appeared. */
let attended = false;
/** Whether they have been in one of its fields. */
let touched = false;
/** Whether it came without their asking for it. */
let unasked = false;
let appearedAt = 0;

export function attend() {
  attended = true;
}

export function touch() {
  touched = true;
}

/**
 * Whether the form asks for a value, and a stray key or tap could be sending its defaults.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export function holdsAnUntouchedValue(form, button) {
  const tookAMoment = !unasked || performance.now() > appearedAt + LOOKING_MS;
  return "value" in form.dataset && !touched && !(button && tookAMoment);
}

function appeared() {
  attended = false;
  unasked = true;
  appearedAt = performance.now();
  guard.somethingAppeared();
}

/**
 * Whether the form holds a choice from earlier, which the person may not have seen come back. They
 * have to choose again, or take a moment and press the button.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export function holdsAnUnseenDraft(form, button) {
  if (attended || !drafts.hasAnswer(form)) return false;
  const tookAMoment = button !== null && performance.now() > appearedAt + LOOKING_MS;
  if (!tookAMoment) appearedAt = performance.now();
  return !tookAMoment;
}

export const shown = () => find("#pane article");
export const shownId = () => shown()?.dataset.id ?? "";
export const isLoading = () => Boolean(shown()?.matches(".loading"));
const forms = () => /** @type {HTMLFormElement[]} */ (all("#pane form"));

/** Shows which forms are being sent. Their text keeps the focus, and cannot be changed. */
export function markBusyForms() {
  for (const form of forms()) {
    const busy = sending.has(drafts.keyOf(form));
    form.ariaBusy = busy ? "true" : null;
    for (const each of all("textarea, input", form)) each.toggleAttribute("readonly", busy);
  }
}

function restoreForms() {
  // A second step shows what was sent, whatever another tab has saved since.
  forms()
    .filter((form) => !find(".second-step", form))
    .forEach(drafts.restore);
  markBusyForms();
}

/**
 * Stands in for a decision that has not been fetched yet.
 * @param {string} id
 */
function placeholder(id) {
  const article = Object.assign(document.createElement("article"), { id: `decision-${id}` });
  Object.assign(article, { className: "loading", tabIndex: -1, ariaBusy: "true" });
  article.dataset.id = id;
  article.append(`Loading “${find(`#row-${id} .question`)?.textContent ?? id}”…`);
  return article;
}

/**
 * Puts a decision in the pane, and leaves the focus where it is.
 * @param {string} id
 */
function display(id) {
  const article = panes.copyOf(id) ?? placeholder(id);
  get("#pane").replaceChildren(article);
  get("#pane").scrollTop = 0;
  touched = false;
  unasked = false;
  restoreForms();
  rows.markCurrent(id);
  strip.news(id);
  panes.forgetRefusal(id);
  bar.setTitle(`${article.ariaLabel?.slice(0, 60) ?? "Inbox"} · decide`);
  if (!rows.rowOf(id)) live.reconnect();
  refresh();
  return article;
}

/**
 * Makes a reload come back to this decision.
 * @param {string} id
 */
export const putInAddress = (id) => history.replaceState(null, "", `/d/${id}${panes.query}`);

/**
 * Opens a decision, as the immediate result of a person's key or click.
 * @param {string} id
 * @param {{ chosen: boolean }} how It is not `chosen` if it only comes next after an answer.
 */
export function open(id, { chosen }) {
  document.body.classList.add("opened");
  putInAddress(id);
  display(id).focus({ preventScroll: true });
  scrollTo(0, 0);
  if (chosen && !rows.justAdded(id)) attend();
  else appeared();
}

/**
 * Changes the open decision into this version of it, with its forms.
 * @param {HTMLElement} fresh
 */
export function replaceWith(fresh) {
  const focused = document.activeElement;
  morph(get("#pane article"), fresh.cloneNode(true));
  // If the box in which the person was typing has gone, the rest of their words are not keys.
  if (focused && takesText(focused) && document.activeElement !== focused) guard.strayed();
  restoreForms();
  strip.news(shownId());
  appeared();
}

/**
 * Brings news of the open decision. Its forms keep the revision that the person has read.
 * @param {HTMLElement} article
 * @param {HTMLElement} fresh
 */
function bringNews(article, fresh) {
  patch(all("[data-live]", fresh));
  const isNew = (/** @type {HTMLElement} */ each) =>
    Number(each.getAttribute("value")) > panes.revisionOf(article);
  strip.news(shownId(), all(".news", fresh).find(isNew)?.textContent ?? "");
  if ("answerable" in article.dataset) {
    const closed = !("answerable" in fresh.dataset);
    for (const each of all("[data-main] button", article)) each.toggleAttribute("disabled", closed);
  }
}

/** @type {Map<string, number>} For each decision, the state of the list when it was last counted. */
const countedAt = new Map();
let counting = false;

/** Renews the counts of like calls that are waiting, if the list has changed since. */
async function countAgain() {
  const id = shownId();
  if (counting || !find("#pane [data-waiting]")) return;
  if ((countedAt.get(id) ?? 0) === rows.timesChanged) return;
  countedAt.set(id, rows.timesChanged);
  counting = true;
  const reply = await panes.request(`/d/${id}${panes.query}`).catch(() => null);
  counting = false;
  if (!reply?.article) return countedAt.delete(id);
  panes.keep(reply.article);
  patch(all("[data-waiting]", reply.article));
  countAgain();
}

/** Shows what has arrived for the pane, and fetches what it may need next. */
export function refresh() {
  const article = shown();
  const id = shownId();
  const fresh = panes.copyOf(id);
  if (article && fresh && isLoading()) {
    replaceWith(fresh);
    bar.setTitle(`${fresh.ariaLabel?.slice(0, 60)} · decide`);
  } else if (article && fresh && panes.revisionOf(fresh) > panes.revisionOf(article)) {
    bringNews(article, fresh);
  }
  countAgain();
  const ahead = rows.awaitingAfter(id).slice(0, FETCHED_AHEAD);
  const neighbours = [rows.beside(id, 1), rows.beside(id, -1), rows.beside(id, 2)];
  for (const each of new Set([id, ...ahead, ...neighbours].filter(Boolean))) {
    panes.fetchIfNeeded(each, rows.revisionOf(each)).then((came) => came && refresh());
  }
}

/** The open calls that are identical to the one in the pane. Only the first of them has a row. */
export const identicalIds = () =>
  find("#pane [data-identical]")?.dataset.identical?.split(" ") ?? [];

/** Fills an empty pane with the first row's decision. The focus stays where it is. */
export function fillIfEmpty() {
  const first = rows.awaitingAfter("")[0] ?? rows.beside("", 1);
  if (shown() || !first) return;
  display(first);
  appeared();
}

/** Takes over the decision that the page came with. */
export function start() {
  const article = shown();
  if (article && !("step" in article.dataset)) {
    panes.keep(/** @type {HTMLElement} */ (article.cloneNode(true)));
  }
  appearedAt = performance.now();
  if (get("#pane").checkVisibility()) rows.markCurrent(shownId());
  restoreForms();
  refresh();
}
