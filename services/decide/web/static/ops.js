import { fetchPage, updateLiveRegions } from "./page.js";

setInterval(async () => {
  if (!document.hidden) updateLiveRegions((await fetchPage(location.href)).page, document);
}, 5000);
