// Sends a form of the pane. All that is sent is read at the key press, and nothing alters it later.
import { find, get } from "./dom.js";
import * as drafts from "./drafts.js";
import * as pane from "./pane.js";
import * as panes from "./panes.js";
import * as rows from "./rows.js";
import * as strip from "./strip.js";

const MOST_KEPT_ALIVE = 16000; // Browsers finish a request after its tab closes only if it is small.
const NO_REPLY = "the service did not reply. What you entered is kept.";

/**
 * Why the form cannot be sent yet, if the page can tell. The service checks it all again.
 * @param {HTMLFormElement} form
 * @param {FormData} entered
 */
function incomplete(form, entered) {
  if (find("[name=choice]", form) && !entered.has("choice")) return "Choose an option.";
  if (entered.getAll("choice").includes("other") && !String(entered.get("answer") ?? "").trim()) {
    return "Write your answer, or choose an option.";
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export async function send(form, button) {
  const [id, key] = [pane.shownId(), drafts.keyOf(form)];
  if (pane.sending.has(key)) return;
  const entered = new FormData(form, button);
  const lacking = incomplete(form, entered);
  if (lacking) return strip.toast(lacking);
  const body = new URLSearchParams([...entered].map(([name, value]) => [name, String(value)]));
  const question = `“${pane.shown()?.ariaLabel}”`;
  const keepalive = body.toString().length < MOST_KEPT_ALIVE;
  const replied = panes.request(form.action, { method: "POST", body, keepalive });

  const movesOn = "movesOn" in form.dataset;
  pane.putInAddress(id);
  pane.sending.add(key);
  pane.markBusyForms();
  strip.toast(`Sending… ${question}`, panes.PATIENCE_MS);
  if (movesOn) moveOn(id);
  const focused = document.activeElement;

  const { article, problem } = await replied.catch(() => ({ article: null, problem: NO_REPLY }));
  pane.sending.delete(key);
  pane.markBusyForms();
  if (!article || problem) {
    rows.rowOf(id)?.removeAttribute("data-sending");
    failed(id, article, `${problem ?? NO_REPLY} ${question}`);
  } else if ("step" in article.dataset) {
    rows.rowOf(id)?.removeAttribute("data-sending");
    showSecondStep(id, article, focused, question);
  } else {
    drafts.forget(key);
    strip.toast(`${article.dataset.result} · ${question}`);
    showOutcome(id, form, article);
  }
}

/** @param {string} id */
function moveOn(id) {
  rows.rowOf(id)?.setAttribute("data-sending", "");
  const [next] = rows.awaitingAfter(id);
  if (next) pane.open(next, { chosen: false });
}

/**
 * With no article, nobody knows whether the form was applied. Sending it again is harmless.
 * @param {string} id
 * @param {HTMLElement | null} article The decision with the service's refusal.
 * @param {string} why
 */
function failed(id, article, why) {
  strip.toast("");
  strip.failure(id, `${article ? "Not recorded" : "Not confirmed"}: ${why}`);
  if (!article) return;
  panes.keep(article);
  if (pane.shownId() === id) pane.replaceWith(article);
}

/**
 * @param {string} id
 * @param {HTMLElement} article
 * @param {Element | null} focused What had the focus when the form was sent.
 * @param {string} question
 */
function showSecondStep(id, article, focused, question) {
  strip.toast("");
  if (pane.shownId() !== id)
    return strip.failure(id, `Not sent: it needs a second step. ${question}`);
  const stillWaiting = document.activeElement === focused;
  pane.replaceWith(article);
  if (stillWaiting) get("#pane [name=confirmed]").focus();
}

/**
 * @param {string} id
 * @param {HTMLFormElement} form
 * @param {HTMLElement} article The decision after the form, or the one that a reversal made.
 */
function showOutcome(id, form, article) {
  panes.keep(article);
  strip.clearFailure(id);
  if (pane.shownId() !== id) return;
  if (article.dataset.id !== id) return pane.open(article.dataset.id ?? "", { chosen: false });
  if (form.dataset.verb !== "comment") return pane.replaceWith(article);
  // The answer form may be in use, so a comment renews only its own.
  const once = get("#comment-form [name=once]", article).getAttribute("value") ?? "";
  Object.assign(find("#comment-form textarea") ?? {}, { value: "" });
  find("#comment-form [name=once]")?.setAttribute("value", once);
  pane.refresh();
}
