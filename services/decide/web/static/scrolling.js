// Keeps the keys that scroll from changing an answer. After a click or a shortcut, the focus rests on
// the chosen option, where a browser would let an arrow choose the next one.
import { find, targetOf } from "./dom.js";

const LINE = 40;
const PAGE = 10 * LINE;
/** @type {Record<string, number>} */
const DISTANCES = {
  ...{ ArrowUp: -LINE, ArrowDown: LINE, ArrowLeft: 0, ArrowRight: 0 },
  ...{ " ": PAGE, PageUp: -PAGE, PageDown: PAGE, Home: -1e6, End: 1e6 },
};

let keysScroll = false;

/**
 * Someone who reaches a control with Tab does mean to operate it with these keys.
 * @param {boolean} wanted
 */
export function letKeysScroll(wanted) {
  keysScroll = wanted;
}

addEventListener("pointerdown", () => letKeysScroll(true));

addEventListener("keydown", (event) => {
  if (event.key === "Tab") letKeysScroll(false);
  const target = targetOf(event);
  const distance = DISTANCES[event.key];
  if (distance === undefined || event.altKey || event.metaKey || event.ctrlKey) return;
  const isAChoice = target.matches(":is(.options, .ticks, .durations) input, select[data-field]");
  // In these fields, Up and Down would step the value.
  const isAnAmount = target.matches("[type=number], [type^=date]") && Math.abs(distance) === LINE;
  if (!((keysScroll && isAChoice) || isAnAmount)) return;
  event.preventDefault();
  const top = event.key === " " && event.shiftKey ? -distance : distance;
  for (const each of [find("#pane"), window]) each?.scrollBy({ top });
});
