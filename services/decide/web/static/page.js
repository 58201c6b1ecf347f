// What every signed-in page does: clocks, search, the help list and the away switch.

export const find = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export const isShortcut = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || find("dialog[open]")) &&
  !event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");

export async function fetchPage(url, options) {
  const response = await fetch(url, options);
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

// A region that holds the focus or a selection is left for the next update.
export function updateLiveRegions(from, to) {
  for (const fresh of all("[data-live]", from)) {
    const shown = find(`[data-live="${fresh.dataset.live}"]`, to);
    const selected = getSelection().type === "Range" && shown?.contains(getSelection().anchorNode);
    if (shown && !selected && !shown.contains(document.activeElement)) shown.replaceWith(fresh);
  }
}

function span(seconds, precise) {
  const units = [[86400, "d"], [3600, "h"], [60, "m"], [1, "s"]];
  const first = units.findIndex(([size]) => seconds >= size);
  if (first < 0) return "0s";
  const [[size, unit], finer] = [units[first], precise && units[first + 1]];
  const rest = finer ? ` ${Math.floor((seconds % size) / finer[0])}${finer[1]}` : "";
  return `${Math.floor(seconds / size)}${unit}${rest}`;
}

setInterval(() => {
  for (const clock of all("time[data-since], time[data-until]")) {
    const left = (Date.parse(clock.dateTime) - Date.now()) / 1000;
    const text = "since" in clock.dataset ? span(-left) : left > 0 ? `in ${span(left, true)}` : "now";
    if (clock.textContent !== text) clock.textContent = text;
  }
}, 1000);

find("#help").addEventListener("click", () => find("#shortcuts").showModal());

find("#away")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = find(".switch");
  const body = new URLSearchParams(new FormData(event.target, button));
  if (!(await fetch("/away", { method: "POST", body })).ok) return location.reload();
  button.setAttribute("aria-checked", button.value === "on");
  button.value = button.value === "on" ? "off" : "on";
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches("textarea, input")) event.target.blur();
  if (!isShortcut(event) || !["/", "?"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "/") find("#search").focus();
  else find("#shortcuts").showModal();
});
