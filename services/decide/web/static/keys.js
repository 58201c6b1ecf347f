// The inbox's keys. Each acts at once, on what is on the screen.
import { isShortcut } from "./bar.js";
import { find, get, targetOf } from "./dom.js";
import * as guard from "./guard.js";
import * as pane from "./pane.js";
import * as rows from "./rows.js";
import { letKeysScroll } from "./scrolling.js";
import * as strip from "./strip.js";

/**
 * An element of the pane, if it can be seen. On a narrow screen the list may hide the pane.
 * @param {string} selector
 */
function visible(selector) {
  const found = find(`#pane ${selector}`);
  return found?.checkVisibility() ? found : null;
}

/** @param {number} places */
function move(places) {
  const id = visible("article") ? rows.beside(pane.shownId(), places) : pane.shownId();
  if (id) pane.open(id, { chosen: true });
}

/** @param {HTMLElement | null} box */
function write(box) {
  box?.focus();
  return Boolean(box);
}

function edit() {
  letKeysScroll(false);
  visible("[data-main] .editor")?.setAttribute("open", "");
  return write(visible("[data-main] [data-field]"));
}

/** @param {HTMLElement} option */
function choose(option) {
  // A choice that came back from a draft is confirmed by its key, and not unticked.
  const form = option.closest("form");
  const again = option.matches(":checked") && form && pane.holdsAnUnseenDraft(form, null);
  if (!again) option.click();
  pane.attend();
  option.focus();
  letKeysScroll(true);
  if (option.matches("[value=other]:checked")) write(visible("[data-main] [name=answer]"));
}

/**
 * @param {Element | null} form
 * @param {HTMLElement | null} button
 */
function submit(form, button = null) {
  if (form instanceof HTMLFormElement && !find("button:disabled", form)) form.requestSubmit(button);
}

/**
 * Runs a key that records nothing, and says whether it was one.
 * @param {string} key
 */
function navigate(key) {
  if (key === "r") return write(visible("[data-main] [name=rationale]"));
  if (key === "e") return edit();
  if (key === "c") return write(visible("[name=text]"));
  if (key === "j") move(1);
  else if (key === "k") move(-1);
  else if (key === "x") rows.toggleSelected(pane.shownId());
  else if (key === "X") submit(get("#batch"));
  else return false;
  return true;
}

/**
 * Whether Enter has a meaning of its own on this element.
 * @param {HTMLElement} target
 */
const usesEnter = (target) =>
  target.matches("a, button, summary, .list *, form:not([data-main]) *");

/**
 * Whether Enter here sends the form. A text of one line is a textarea, so that lines can be pasted.
 * @param {KeyboardEvent} event
 */
function endsAField(event) {
  const target = targetOf(event);
  const isOneLine = target instanceof HTMLTextAreaElement && !target.value.includes("\n");
  const isTyping = event.shiftKey || event.isComposing;
  return (
    target.matches(".editor input") || (target.matches("[data-line]") && isOneLine && !isTyping)
  );
}

/** @param {KeyboardEvent} event */
export function pressed(event) {
  const [key, target] = [event.key, targetOf(event)];
  const sends = event.ctrlKey || event.metaKey || endsAField(event);
  if (key === "Enter" && sends && target.closest("#pane form")) {
    event.preventDefault();
    const editor = target.closest(".editor");
    return submit(target.closest("form"), editor && find("button", editor));
  }
  if (!isShortcut(event) || event.defaultPrevented) return;
  if (key.startsWith("Page") && target === document.body)
    get("#pane").focus({ preventScroll: true });
  if (key.length > 1 && key !== "Enter") return;
  if (key === "Enter" && usesEnter(target)) return;

  if (guard.followsStrayInput(event)) return guard.drop(event);
  if (event.repeat && !"jk".includes(key)) return event.preventDefault();
  if (navigate(key)) return event.preventDefault();
  // With no box for `r`, `c` or `e` to open, the words that follow must not act as keys.
  if (guard.tooSoon(event) || pane.isLoading() || "rce".includes(key)) return guard.drop(event);

  const option = visible(`[data-main] [data-key="${CSS.escape(key)}"]`);
  if (option?.closest("[aria-busy]")) {
    strip.toast("Your answer is already on its way. That key changed nothing.");
    return guard.drop(event);
  }
  if (option) choose(option);
  else if (key === "Enter") submit(visible("[data-main]"));
  else return;
  event.preventDefault();
}
