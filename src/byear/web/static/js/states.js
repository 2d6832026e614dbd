// What the page shows while it waits, when there is nothing, and when something went wrong.

import { button, h, icon, show } from "./dom.js";

/** A message, with what stands between backticks set as code. */
export const sentence = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

export const notice = (name, title, text, ...rest) =>
  h(
    "div.notice",
    {},
    h("span.badge", {}, icon(name)),
    h("h2", {}, title),
    h("p", {}, sentence(text)),
    ...rest,
  );

export function failure(error, retry, title = "That didn’t work") {
  const element = notice("alert", title, error.message, retry && button(null, "Try again", retry));
  element.setAttribute("role", "alert");
  return element;
}

export const waiting = (text) => h("div.waiting", { role: "status" }, h("span.spinner"), text);

/** Fill `element` with what `work` gives, showing the wait, and a failure with a way to try again. */
export async function load(element, text, work) {
  show(element, waiting(text));
  try {
    show(element, await work());
  } catch (error) {
    if (error.name !== "AbortError")
      show(
        element,
        failure(error, () => load(element, text, work)),
      );
  }
}

/** Say something to screen readers alone. */
export function announce(text) {
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== text) announcer.textContent = text;
}

let toastTimer;

export function toast(text) {
  const element = show(document.getElementById("toast"), sentence(text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => show(element), 6000);
}
