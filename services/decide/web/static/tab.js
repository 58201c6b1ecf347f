// What this tab remembers for its person from one page to the next.
import { get } from "./dom.js";

/**
 * @template T
 * @typedef {{ values(): T[], set(key: string, value: T): void, delete(key: string): void }} Kept
 */

/**
 * @template T
 * @param {string} name
 * @returns {Kept<T>}
 */
export function keptInTab(name) {
  const place = `${name} ${get("header [data-person]").dataset.person}`;
  /** @type {Map<string, T>} */
  const kept = new Map(JSON.parse(sessionStorage.getItem(place) ?? "[]"));
  const store = () => sessionStorage.setItem(place, JSON.stringify([...kept]));
  return {
    values: () => [...kept.values()],
    set(key, value) {
      kept.set(key, value);
      store();
    },
    delete(key) {
      kept.delete(key);
      store();
    },
  };
}
