// Keeps keys and taps that were meant for something else away from what has just appeared.
import { get } from "./dom.js";

/** Nobody reads a question and reacts to it in less time than this. */
export const REACTION_MS = 400;

let appearedAt = -Infinity;
let strayAt = -Infinity;
let timer = 0;

/** Dims the forms for as long as keys are ignored. They take no tap then, either. */
function dim() {
  get("#pane").classList.add("just-appeared");
  clearTimeout(timer);
  timer = setTimeout(() => get("#pane").classList.remove("just-appeared"), REACTION_MS);
}

/** Notes that the pane shows something which the person did not just ask for. */
export function somethingAppeared() {
  appearedAt = performance.now();
  dim();
}

/**
 * Whether the event happened before the person could have taken in what the pane shows.
 * @param {Event} event
 */
export const tooSoon = (event) => event.timeStamp < appearedAt + REACTION_MS;

/** Notes input that had nowhere to go. What follows it with no pause belongs to it, and is dropped. */
export function strayed() {
  strayAt = performance.now();
  dim();
}

/** @param {Event} event */
export function drop(event) {
  event.preventDefault();
  strayed();
}

/** @param {Event} event */
export const followsStrayInput = (event) => event.timeStamp < strayAt + REACTION_MS;
