// The Tracked page's keys. Each acts at once, and the changes reach the service in that order.
import { isShortcut } from "./bar.js";
import { all, find, get, morph, parse, targetOf } from "./dom.js";
import "./page.js";

const rows = all(".review article");
let current = 0;
let sending = Promise.resolve();
/** How many changes of each row are on their way. */
const unsent = rows.map(() => 0);

/** @param {number} position */
function moveTo(position) {
  current = Math.min(Math.max(position, 0), rows.length - 1);
  rows[current]?.focus();
}

/** @param {Element} element */
const positionOf = (element) => rows.findIndex((row) => row.contains(element));

/**
 * Shows the rows as the service now has them, but for one that is being corrected or sent.
 * @param {DocumentFragment} fresh
 */
function show(fresh) {
  for (const item of all("li", fresh)) {
    const position = rows.findIndex((row) => row.parentElement?.id === item.id);
    if (position < 0 || unsent[position] || find("details[open]", rows[position])) continue;
    morph(rows[position], get("article", item));
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {FormData} body
 * @param {number} position
 */
async function send(form, body, position) {
  const options = { method: "POST", body, signal: AbortSignal.timeout(20000) };
  const reply = await fetch(form.action, options).catch(() => null);
  const fresh = parse((await reply?.text().catch(() => "")) ?? "");
  unsent[position] -= 1;
  if (reply?.status === 200 && find("li article", fresh)) return show(fresh);

  const cause = find("main p", fresh)?.textContent ?? "The service did not reply. Try again.";
  const name = get("strong", rows[position]).textContent;
  get("[data-progress]", rows[position]).textContent = "Not saved";
  Object.assign(get("#not-saved"), { hidden: false, textContent: `Not saved: ${name}. ${cause}` });
  form.closest("details")?.setAttribute("open", ""); // What was typed is still in it.
}

addEventListener("submit", (event) => {
  const form = targetOf(event);
  const position = positionOf(form);
  if (position < 0 || !(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  body.set("only_the_rows", "1");
  unsent[position] += 1;
  get("[data-progress]", rows[position]).textContent = "Saving…";
  get("#not-saved").hidden = !all("[data-progress]").some((e) => e.textContent === "Not saved");
  find("details", rows[position])?.removeAttribute("open");
  sending = sending.then(() => send(form, body, position));
  moveTo(position + 1);
});

addEventListener("focusin", (event) => {
  const position = positionOf(targetOf(event));
  if (position >= 0) current = position;
});

addEventListener("keydown", (event) => {
  const row = rows[current];
  if (event.key === "Escape" && row) find("details", row)?.removeAttribute("open");
  if (!row || !isShortcut(event) || event.defaultPrevented) return;
  if (event.key === "j" || event.key === "k") {
    moveTo(current + (event.key === "j" ? 1 : -1));
    return;
  }
  const control = find(`[data-key="${CSS.escape(event.key)}"]`, row);
  // A key acts only on the row that is marked, and a held one does not run down the list.
  if (!control || event.repeat || !row.matches(":focus-within")) return;
  event.preventDefault();
  if (event.key === "e") {
    get("details", row).setAttribute("open", "");
    /** @type {HTMLInputElement} */ (get("[name=content]", row)).select();
    get("[name=content]", row).focus();
    row.scrollIntoView({ block: "nearest" });
  } else {
    control.click();
  }
});

addEventListener("beforeunload", (event) => {
  if (unsent.some(Boolean)) event.preventDefault();
});

moveTo(0);
