// Starts the inbox. Every form and link also works without these scripts.
import * as bar from "./bar.js";
import { all, get, takesText, targetOf } from "./dom.js";
import * as drafts from "./drafts.js";
import * as guard from "./guard.js";
import { pressed } from "./keys.js";
import * as live from "./live.js";
import * as pane from "./pane.js";
import * as panes from "./panes.js";
import * as rows from "./rows.js";
import { resume, send } from "./sending.js";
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
  send(form, event.submitter);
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
  drafts.save(form);
});

addEventListener("click", (event) => {
  const target = targetOf(event);
  if (target.closest("#pane form label")) pane.attend();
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

pane.start();
strip.showFailures();
resume();
live.listen(whatIsShown, (changes) => {
  bar.update(changes);
  rows.update(changes);
  pane.fillIfEmpty();
  pane.refresh();
});
