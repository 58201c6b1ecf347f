// What every signed-in page does: the count in its title, clocks, search, help and the Away switch.
import { all, find, get, patch, takesText, targetOf } from "./dom.js";
import "./scrolling.js";

/** @param {KeyboardEvent} event */
export function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !(modified || event.isComposing || find("dialog[open]") || takesText(targetOf(event)));
}

/** Writes the tab's title, with the count of waiting questions in front. */
export function setTitle(title = document.title.replace(/^\([\d,]+\) /, "")) {
  const count = get("#count").textContent;
  document.title = count === "0" ? title : `(${count}) ${title}`;
}

/** @param {DocumentFragment} changes */
export function update(changes) {
  patch(changes.children);
  setTitle();
}

const UNITS = /** @type {const} */ ([
  [86400, "d"],
  [3600, "h"],
  [60, "m"],
  [1, "s"],
]);

/**
 * Seconds as `2h`, or with `precise` as `2h 5m`.
 * @param {number} seconds
 */
function span(seconds, precise = false) {
  const first = UNITS.findIndex(([size]) => seconds >= size);
  if (first < 0) return "0s";
  const [size, unit] = UNITS[first];
  const whole = `${Math.floor(seconds / size)}${unit}`;
  if (!precise || size === 1) return whole;
  const [finerSize, finerUnit] = UNITS[first + 1];
  return `${whole} ${Math.floor((seconds % size) / finerSize)}${finerUnit}`;
}

setInterval(() => {
  for (const clock of all("time[data-since], time[data-until]")) {
    const left = (Date.parse(clock.getAttribute("datetime") ?? "") - Date.now()) / 1000;
    let text = span(-left);
    if ("until" in clock.dataset) text = left > 0 ? `in ${span(left, true)}` : "now";
    if (clock.textContent !== text) clock.textContent = text;
  }
}, 1000);

const showHelp = () => /** @type {HTMLDialogElement} */ (get("#shortcuts")).showModal();
get("#help").addEventListener("click", showHelp);

find("#away")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (get("#away-switch"));
  if (button.ariaBusy || !button.form) return;
  const turnOn = button.value === "on";
  const body = new FormData(button.form, button);
  button.ariaBusy = "true";
  const options = { method: "POST", body, signal: AbortSignal.timeout(20000) };
  const reply = await fetch("/away", { ...options, redirect: "manual" }).catch(() => null);
  button.ariaBusy = null;
  if (reply?.type !== "opaqueredirect") {
    get("#connection").textContent = "Away was not changed. Try again.";
    return;
  }
  button.ariaChecked = String(turnOn);
  button.value = turnOn ? "off" : "on";
});

addEventListener("keydown", (event) => {
  const target = targetOf(event);
  if (event.key === "Escape" && takesText(target)) {
    target.blur();
    target.closest("article")?.focus({ preventScroll: true });
  }
  if (!isShortcut(event) || !["/", "?"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "/") get("#search").focus();
  else showHelp();
});
