// The connection on which the service sends what has changed. Its loss is shown.
import { get, parse } from "./dom.js";

const SILENCE_MS = 7000; // The service writes every two seconds.
const RETRY_MS = 1500;
const WHILE_HIDDEN_MS = 20000;

/** @type {EventSource | undefined} */
let source;
let timer = 0;
let connect = () => {};

/**
 * @param {() => void} step
 * @param {number} ms
 */
function next(step, ms) {
  clearTimeout(timer);
  timer = setTimeout(step, ms);
}

/** @param {string} text */
function report(text) {
  if (get("#connection").textContent !== text) get("#connection").textContent = text;
}

function lost() {
  source?.close();
  report("Connection lost. This page may be out of date. Trying again…");
  next(connect, RETRY_MS);
}

/**
 * @param {() => string} query Says what the page shows, each time that it connects.
 * @param {(changes: DocumentFragment) => void} apply
 */
export function listen(query, apply) {
  /** @param {MessageEvent<string>} message */
  function received({ data }) {
    const changes = parse(data);
    const signedInAs = get("[data-person]", changes).dataset.person;
    if (signedInAs !== get("header [data-person]").dataset.person) return location.reload();
    report("");
    apply(changes);
    if (!document.hidden) return next(lost, SILENCE_MS);
    // Browsers allow six connections to a host, so a hidden tab only looks in now and then.
    source?.close();
    next(connect, WHILE_HIDDEN_MS);
  }

  connect = () => {
    source?.close();
    source = new EventSource(`/live?${query()}`);
    source.onmessage = received;
    source.onerror = lost;
    source.addEventListener("signed-out", () => location.reload());
    next(lost, SILENCE_MS);
  };
  document.addEventListener("visibilitychange", () => document.hidden || connect());
  connect();
}

export const reconnect = () => connect();
