// Starts the inbox. Every form and link also works without these scripts.
import * as bar from "./bar.js";
import { all, find, get, takesText, targetOf } from "./dom.js";
import * as drafts from "./drafts.js";
import * as guard from "./guard.js";
import { pressed } from "./keys.js";
import * as live from "./live.js";
import * as pane from "./pane.js";
import * as panes from "./panes.js";
import * as rows from "./rows.js";
import { resume, send, sendAgain } from "./sending.js";
import * as strip from "./strip.js";

addEventListener("keydown", pressed);

get("#pane").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.dataset.verb !== "comment" && guard.tooSoon(event)) return;
  const recordsAtOnce = "main" in form.dataset && !event.submitter?.matches("[name=edit]");
  if (recordsAtOnce && pane.holdsAnUnseenDraft(form, event.submitter)) {
    return strip.toast("Not sent. This shows what you chose earlier: choose again to send it.");
  }
  if (pane.holdsAnUntouchedValue(form, event.submitter)) {
    return strip.toast("Not sent. Look at the value first: press e, or click on it.");
  }
  send(form, event.submitter);
});

get("#pane").addEventListener("focusin", (event) => {
  if (targetOf(event).matches("[data-value] :is([data-field], textarea)")) pane.touch();
});

// A tap on a form that is dimmed reaches nothing, and the taps that follow it closely do not either.
get("#pane").addEventListener("pointerdown", (event) => {
  if (get("#pane").matches(".just-appeared") && !takesText(targetOf(event))) guard.strayed();
});

get("#pane").addEventListener("input", (event) => {
  const form = targetOf(event).closest("form");
  if (!form) return;
  // A tick that overrules an option is cleared with that option.
  for (const tick of all(".option:not(:has(:checked)) + .overrule :checked", form)) {
    /** @type {HTMLInputElement} */ (tick).checked = false;
  }
  pane.attend();
  if ("value" in form.dataset) pane.touch();
  strip.keepFromBeingSentAgain(pane.shownId());
  drafts.save(form);
});

addEventListener("click", (event) => {
  const target = targetOf(event);
  if (target.closest("#pane form label")) pane.attend();
  if (target.matches("#send-again")) return sendAgain();
  const id = /** @type {HTMLElement | null} */ (target.closest("[data-open]"))?.dataset.open;
  if (id && target.closest("#failures")) setTimeout(() => strip.clearFailure(id));
  // Where the list hides the pane, a row is an ordinary link, and Back leads to the list.
  if (!id || !get("#pane").checkVisibility() || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  pane.open(id, { chosen: true });
});

function whatIsShown() {
  const query = new URLSearchParams(panes.query);
  query.set("since", get("main").dataset.since ?? "");
  query.set("shown", rows.described(pane.shownId()));
  return query.toString();
}

/**
 * Takes away the decisions that the person may no longer see.
 * @param {DocumentFragment} changes
 */
function removeGone(changes) {
  const gone = all("[data-gone]", changes).map((each) => each.dataset.gone ?? "");
  for (const id of gone) rows.rowOf(id)?.remove();
  if (gone.includes(pane.shownId())) location.replace(`/${panes.query}`);
}

find("#views [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
pane.start();
strip.showFailures();
resume();
live.listen(whatIsShown, (changes) => {
  removeGone(changes);
  bar.update(changes);
  rows.update(changes);
  pane.fillIfEmpty();
  pane.refresh();
});
