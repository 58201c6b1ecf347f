// Keeps the Ops and Agents pages up to date, and says so when it cannot. Most changes have no event.
import { all, find, get, parse, patch } from "./dom.js";

const EVERY = 3000;

async function refresh() {
  if (document.hidden) return;
  const html = await fetch(location.href, { signal: AbortSignal.timeout(2 * EVERY) })
    .then((reply) => (reply.ok ? reply.text() : ""))
    .catch(() => "");
  const fresh = parse(html);
  if (find("#report", fresh)) {
    patch(all("[data-live]", fresh));
  } else {
    get("#out-of-date").hidden = false;
    find("#all-is-well")?.remove();
  }
}

setInterval(refresh, EVERY);
document.addEventListener("visibilitychange", refresh);
