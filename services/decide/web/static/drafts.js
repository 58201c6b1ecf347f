// What a person has entered in a form, kept in this browser under their name until it is sent.
import { all, find } from "./dom.js";

const PREFIX = "draft ";
const KEPT_MS = 30 * 24 * 3600 * 1000;

/** @typedef {{ savedAt: number, values: Record<string, string | boolean> }} Draft */

/**
 * A tick that confirms or breaks a tie has to be made afresh, so it is not among these.
 * @param {HTMLFormElement} form
 */
const controls = (form) =>
  /** @type {HTMLInputElement[]} */ (
    all("textarea, select, input:not([type=hidden], [name=confirmed], [name=tie])", form)
  );

/** @param {HTMLInputElement} control */
const isTick = (control) => ["radio", "checkbox"].includes(control.type);

/** @param {HTMLInputElement} control */
const nameOf = (control) => (isTick(control) ? `${control.name}=${control.value}` : control.name);

/** @param {HTMLFormElement} form */
export function keyOf(form) {
  const { person, id } = form.closest("article")?.dataset ?? {};
  return `${PREFIX}${person} ${id} ${form.dataset.verb}`;
}

/**
 * @param {string} key
 * @returns {Draft}
 */
const read = (key) => JSON.parse(localStorage.getItem(key) ?? '{"values": {}}');

/**
 * Whether one of a call's or an input's fields no longer holds what it started with.
 * @param {HTMLElement} field
 */
function isEdited(field) {
  if (field.dataset.field === "changed") return true;
  if (field instanceof HTMLSelectElement) {
    return field.value !== (find("[selected]", field)?.getAttribute("value") ?? "");
  }
  const input = /** @type {HTMLInputElement} */ (field);
  return isTick(input)
    ? input.checked !== input.defaultChecked
    : input.value !== input.defaultValue;
}

/** @param {HTMLFormElement} form */
export const hasEdits = (form) => all("[data-field]", form).some(isEdited);

/** @param {HTMLFormElement} form */
export const hasAnswer = (form) => Boolean(find("[name=choice]:checked", form)) || hasEdits(form);

/**
 * Whether the person has changed a call's arguments, and not sent that.
 * @param {string} person
 * @param {string} id
 */
export const holdsAnEdit = (person, id) =>
  Object.keys(read(`${PREFIX}${person} ${id} answer`).values).some((e) => e.startsWith("field:"));

/**
 * @param {HTMLFormElement} form
 * @param {boolean} isSent The choice to make rules is kept only once the person has sent it.
 */
export function save(form, isSent = false) {
  const { values } = read(keyOf(form));
  for (const each of controls(form)) {
    // A call's arguments may hold secrets, so only what the person changed is stored.
    const isUnchanged = "field" in each.dataset && !isEdited(each);
    const makesRules = each.matches("[value=always], [name=offer]");
    if (isUnchanged || (makesRules && !isSent)) delete values[nameOf(each)];
    else values[nameOf(each)] = isTick(each) ? each.checked : each.value;
  }
  localStorage.setItem(keyOf(form), JSON.stringify({ savedAt: Date.now(), values }));
}

/** @param {HTMLFormElement} form */
export function restore(form) {
  const { values } = read(keyOf(form));
  for (const each of controls(form)) {
    const value = values[nameOf(each)];
    if (typeof value === "boolean") each.checked = value;
    else if (value !== undefined && value !== each.value) each.value = value;
  }
  if (hasEdits(form)) find(".editor", form)?.setAttribute("open", "");
}

/** @param {string} key */
export const forget = (key) => localStorage.removeItem(key);

for (const key of Object.keys(localStorage)) {
  if (key.startsWith(PREFIX) && read(key).savedAt < Date.now() - KEPT_MS) forget(key);
}
