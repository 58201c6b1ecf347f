// Keeps the Ops page's figures up to date. Most of them change with no event.
import { all, parse, patch } from "./dom.js";

setInterval(async () => {
  if (document.hidden) return;
  // The live connection tells the person when the service cannot be reached.
  const reply = await fetch(location.href).catch(() => null);
  if (reply?.ok) patch(all("[data-live]", parse(await reply.text())));
}, 5000);
