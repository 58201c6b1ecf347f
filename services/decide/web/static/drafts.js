// What a person has entered, kept for each decision until it is sent.
import { all } from "./page.js";

const controls = (form) => all("textarea, input:not([type=hidden], [name=confirmed])", form);
const isTick = (control) => ["radio", "checkbox"].includes(control.type);
const nameOf = (control) => control.name + (isTick(control) ? `=${control.value}` : "");
const keyOf = (form) => form.getAttribute("action");

export function save(form) {
  const draft = JSON.parse(sessionStorage.getItem(keyOf(form))) ?? {};
  for (const each of controls(form)) draft[nameOf(each)] = isTick(each) ? each.checked : each.value;
  sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
}

export function restore(form) {
  const draft = JSON.parse(sessionStorage.getItem(keyOf(form))) ?? {};
  for (const each of controls(form)) {
    if (nameOf(each) in draft) each[isTick(each) ? "checked" : "value"] = draft[nameOf(each)];
  }
}

export const forget = (form) => sessionStorage.removeItem(keyOf(form));
