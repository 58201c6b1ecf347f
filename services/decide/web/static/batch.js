// Starts the page that answers several together. It leaves out calls with an edit that was not sent.
import { all, find, get } from "./dom.js";
import * as drafts from "./drafts.js";
import "./page.js";

/** Loads the page again without the edited calls, and says whether there were any. */
function leaveOutEdited() {
  const person = get("header [data-person]").dataset.person ?? "";
  const ids = all("#together [name=id]").map((each) => each.getAttribute("value") ?? "");
  const edited = ids.filter((id) => drafts.holdsAnEdit(person, id));
  if (edited.length === 0) return false;
  const address = new URL(location.href);
  if (!address.searchParams.has("id")) for (const id of ids) address.searchParams.append("id", id);
  for (const id of edited) address.searchParams.append("edited", id);
  location.replace(address);
  return true;
}

leaveOutEdited();
// Another tab may have made an edit since.
find("#together")?.addEventListener(
  "submit",
  (event) => leaveOutEdited() && event.preventDefault(),
);
