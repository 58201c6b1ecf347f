// Starts a signed-in page other than the inbox.
import * as bar from "./bar.js";
import * as live from "./live.js";

live.listen(() => "", bar.update);
