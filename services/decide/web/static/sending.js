// Sends a form of the pane. All that is sent is read at the key press, and nothing alters it later.
import { find, get } from "./dom.js";
import * as drafts from "./drafts.js";
import * as pane from "./pane.js";
import * as panes from "./panes.js";
import * as rows from "./rows.js";
import * as strip from "./strip.js";
import { keptInTab } from "./tab.js";

const MOST_KEPT_ALIVE = 16000; // Browsers finish a request after its tab closes only if it is small.
const SENT_AGAIN_WITHIN_MS = 30000;
const LEAVING_MS = 2000;
const NO_REPLY = "The service did not reply. What you entered is kept.";

/**
 * A form as it was when the person sent it.
 * @typedef {{ id: string, key: string, url: string, body: string, question: string, at: number }} Sent
 */

/** @type {import("./tab.js").Kept<Sent>} The forms that have had no reply yet, by draft key. */
const unanswered = keptInTab("sending");

/**
 * Why the form cannot be sent yet, if the page can tell. The service checks it all again.
 * @param {HTMLFormElement} form
 * @param {FormData} entered
 */
function incomplete(form, entered) {
  if (entered.has("edit")) return;
  if (find("[name=choice]", form) && !entered.has("choice")) return "Choose an option.";
  if (entered.getAll("choice").includes("other") && !String(entered.get("answer") ?? "").trim()) {
    return "Write your answer, or choose an option.";
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export function send(form, button) {
  const [id, key] = [pane.shownId(), drafts.keyOf(form)];
  if (pane.sending.has(key)) return;
  const entered = new FormData(form, button);
  const lacking = incomplete(form, entered);
  if (lacking) return strip.toast(lacking);
  const body = new URLSearchParams([...entered].map(([name, value]) => [name, String(value)]));
  const question = `“${pane.shown()?.ariaLabel}”`;
  // An edit comes back to be reviewed, so the page stays with it.
  const isAnEdit = entered.has("edit") || (drafts.hasEdits(form) && !("value" in form.dataset));
  const movesOn = "movesOn" in form.dataset && !isAnEdit;

  if (entered.getAll("choice").includes("always") && !isAnEdit) drafts.save(form, true);
  pane.putInAddress(id);
  if (movesOn) moveOn(id);
  deliver({ id, key, url: form.action, body: body.toString(), question, at: Date.now() });
}

/** Finds out what became of forms that were on their way when the last page was left. */
export function resume() {
  for (const sent of unanswered.values()) {
    unanswered.delete(sent.key);
    // A form that is sent twice counts once, and gets the same reply.
    if (Date.now() - sent.at < SENT_AGAIN_WITHIN_MS) deliver(sent);
    else strip.failure(sent.id, `Not confirmed: ${sent.question} You left before the reply.`);
  }
}

/** Sends each form that got no reply again, as it was. One that did arrive counts once. */
export function sendAgain() {
  for (const sent of strip.unconfirmed()) deliver(sent);
}

/** @type {string[]} Calls like those just answered. On a slow line, their row comes late. */
let identical = [];

/** @param {string} id */
function moveOn(id) {
  rows.markSent(id, true);
  if (identical.some(rows.rowOf)) identical = [];
  identical = [...pane.identicalIds(), ...identical].filter(rows.mayAwait);
  const next = rows.awaitingAfter(id)[0] ?? identical[0];
  if (next) pane.open(next, { chosen: false });
}

/** @param {Sent} sent */
async function deliver(sent) {
  const { id, key, question } = sent;
  const focused = document.activeElement;
  unanswered.set(key, sent);
  strip.clearFailure(id);
  pane.sending.add(key);
  pane.markBusyForms();
  strip.toast(`Sending… ${question}`, panes.PATIENCE_MS);

  const keepalive = sent.body.length < MOST_KEPT_ALIVE;
  const { article, problem } = await panes
    .request(sent.url, { method: "POST", body: new URLSearchParams(sent.body), keepalive })
    .catch(() => ({ article: null, problem: NO_REPLY }));

  // Leaving the page fails a request too. The timer then never fires, and the next page takes over.
  if (article) unanswered.delete(key);
  else setTimeout(() => pane.sending.has(key) || unanswered.delete(key), LEAVING_MS);
  pane.sending.delete(key);
  pane.markBusyForms();
  if (article && !problem && !("step" in article.dataset)) return succeeded(sent, article);
  rows.markSent(id, false);
  strip.toast("");
  if (!article) {
    // Nobody knows whether it was applied. Sending it again is harmless.
    strip.failure(id, `Not confirmed: ${question} ${problem ?? NO_REPLY}`, sent);
  } else if (problem) {
    refused(id, article, `Not recorded: ${question} ${problem}`);
  } else if (pane.shownId() === id) {
    showSecondStep(article, focused);
  } else {
    strip.failure(id, `Not sent: ${question} It needs a second step.`);
  }
}

/**
 * @param {string} id
 * @param {HTMLElement} article The decision with the service's refusal, and what was entered.
 * @param {string} why
 */
function refused(id, article, why) {
  strip.failure(id, why);
  if (pane.shownId() === id) pane.replaceWith(article);
  else panes.keep(article);
}

/**
 * @param {HTMLElement} article
 * @param {Element | null} focused What had the focus when the form was sent.
 */
function showSecondStep(article, focused) {
  const stillWaiting = document.activeElement === focused;
  pane.replaceWith(article);
  if (!stillWaiting) return;
  get("#pane .second-step").scrollIntoView({ block: "start" });
  (find("#pane [name=confirmed]") ?? get("#pane article")).focus({ preventScroll: true });
}

/**
 * @param {Sent} sent
 * @param {HTMLElement} article The decision after the form, or the one that a reversal made.
 */
function succeeded({ id, key, question }, article) {
  drafts.forget(key);
  strip.toast(`${article.dataset.result} · ${question}`);
  panes.keep(article);
  if (pane.shownId() !== id) return;
  if (article.dataset.id !== id) return pane.open(article.dataset.id ?? "", { chosen: false });
  if (!key.endsWith(" comment")) return pane.replaceWith(article);
  // The answer form may be in use, so a comment renews only its own.
  const once = get("#comment-form [name=once]", article).getAttribute("value") ?? "";
  Object.assign(find("#comment-form textarea") ?? {}, { value: "" });
  find("#comment-form [name=once]")?.setAttribute("value", once);
  pane.refresh();
}
