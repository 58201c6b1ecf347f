// The inbox by keyboard, with live updates. Each form names its decision in its own action, so
// nothing that happens to the list can send an answer to another one.
import * as drafts from "./drafts.js";
import { all, fetchPage, find, isShortcut, updateLiveRegions } from "./page.js";

const pane = find("#pane");
const rows = () => all("#rows > li");
const shown = () => find("article", pane);
const sideBySide = matchMedia("(min-width: 52.01rem)");
const after = new URLSearchParams(location.search).get("after") ?? "";

let turn = Promise.resolve();
let [sending, refreshQueued, toastTimer] = [false, false, 0];

// One thing at a time, so that a key always acts on the decision that the last key opened.
function inTurn(step) {
  turn = turn.then(step).catch(() => toast("The service cannot be reached. What you typed is kept."));
}

function toast(text) {
  find("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (find("#toast").textContent = ""), 5000);
}

async function load(id) {
  const query = new URLSearchParams({ after, shown: rows().slice(-300).map((row) => row.dataset.id) });
  const { response, page } = await fetchPage(`${id ? `/d/${id}` : "/"}?${query}`);
  if (response.redirected) location.reload(); // Signed out.
  mergeRows(page);
  return page;
}

// Rows keep their places. A settled one is struck out, and a new one goes to the end.
function mergeRows(page) {
  for (const fresh of all("#rows > li", page)) {
    const old = rows().find((row) => row.dataset.id === fresh.dataset.id);
    if (!old) {
      find("#arrivals").hidden = !rows().length;
      find("#rows").append(fresh);
    } else {
      [old.className, old.dataset.open] = [fresh.className, fresh.dataset.open];
      if (!old.matches(":active")) find("a", old).replaceChildren(...find("a", fresh).children);
    }
  }
  markCurrent();
  updateLiveRegions(find("header", page), find("header"));
}

function markCurrent() {
  for (const row of rows()) {
    find("a", row).ariaCurrent = row.dataset.id === shown()?.dataset.id ? "true" : null;
  }
}

function display(page) {
  pane.replaceChildren(...find("#pane", page).children);
  document.title = page.title;
  all("form", pane).forEach(drafts.restore);
  markCurrent();
  if (!shown()) return;
  history.replaceState(null, "", `/d/${shown().dataset.id}`);
  find("#rows [aria-current]")?.scrollIntoView({ block: "nearest" });
  find(shown().dataset.step ? ".second-step input:not([type=hidden])" : "h1", pane).focus();
}

const open = async (id) => display(await load(id));

async function move(by) {
  const at = rows().findIndex((row) => row.dataset.id === shown()?.dataset.id);
  if (rows()[at + by]) await open(rows()[at + by].dataset.id);
}

async function refresh() {
  refreshQueued = false;
  const [before, page] = [shown(), await load(shown()?.dataset.id)];
  const now = find("#pane article", page);
  if (!before) {
    const first = rows().find((row) => row.dataset.open === "1");
    if (first && sideBySide.matches) await open(first.dataset.id);
    else if (first) document.body.classList.remove("opened");
  } else if (now) {
    const outcome = find("[role=status]", now);
    updateLiveRegions(now, before);
    if (before.dataset.open === "0" && now.dataset.open === "1") await open(now.dataset.id);
    else if (before.dataset.status === "pending" && now.dataset.status !== "pending") {
      before.dataset.status = now.dataset.status;
      before.dataset.open = "0";
      all("form:not([data-verb=comment]) button", before).forEach((each) => (each.disabled = true));
      find("#overtaken").replaceChildren(outcome);
    }
  }
}

function refreshSoon() {
  if (refreshQueued || document.hidden) return;
  refreshQueued = true;
  setTimeout(() => inTurn(refresh), 300);
}

async function send(form) {
  const body = new URLSearchParams(new FormData(form));
  const { response, page } = await fetchPage(form.action, { method: "POST", body });
  if (!find("#pane", page)) return toast(find("[role=alert]", page).textContent);
  if (response.redirected) drafts.forget(form);
  const id = shown().dataset.id;
  if (!response.redirected || !["answer", "cancel"].includes(form.dataset.verb)) return display(page);
  toast(find("#pane [role=status] strong", page)?.textContent ?? "Done");
  await load(id);
  const at = rows().findIndex((row) => row.dataset.id === id);
  const next = [...rows().slice(at + 1), ...rows().slice(0, at)].find((row) => row.dataset.open === "1");
  if (next) await open(next.dataset.id);
  else display(page);
}

pane.addEventListener("submit", (event) => {
  event.preventDefault();
  if (sending) return;
  sending = true;
  inTurn(() => send(event.target).finally(() => (sending = false)));
});

pane.addEventListener("input", ({ target }) => drafts.save(target.form));

find("#rows").addEventListener("click", (event) => {
  const row = event.target.closest("li");
  if (!row || !sideBySide.matches || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  inTurn(() => open(row.dataset.id));
});

function choose(key) {
  const control = find(`[data-verb=answer] .option [value="${key === "0" ? "other" : key}"]`, pane);
  control?.click();
  (key === "0" ? control?.form.answer : control)?.focus();
}

function answer() {
  const form = find("form[data-verb=answer]", pane);
  if (form && !find("button", form).disabled) form.requestSubmit();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  r: () => find("[name=rationale]", pane)?.focus(),
  c: () => find("[name=text]", pane)?.focus(),
  Enter: answer,
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  const action = /^\d$/.test(key) ? () => choose(key) : KEYS[key];
  if (!action || !isShortcut(event) || (key === "Enter" && target.matches("a, button, summary"))) return;
  event.preventDefault();
  // A key pressed while an answer is on its way was not meant for the question that comes next.
  if (!sending && !(event.repeat && !"jk".includes(key))) inTurn(action);
});

// Browsers allow six connections to a host, so only a tab that is in view listens.
let events;
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/live");
  events.onopen = events.onmessage = refreshSoon;
}
document.addEventListener("visibilitychange", listen);
setInterval(() => (events?.readyState === EventSource.CLOSED ? listen() : refreshSoon()), 5000);
all("form", pane).forEach(drafts.restore);
listen();
