// Builds elements. Strings only ever become text nodes or attribute values, never markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, ...children);
}

/** Replace what `element` holds. Children that are false, null or empty are left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

/** `h("p.quiet", {onclick}, "text", child)` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return fill(element, attributes, children);
}

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export const icon = (name) =>
  svg(
    "svg",
    { "aria-hidden": "true", class: `icon icon-${name}` },
    svg("use", { href: `icons.svg#${name}` }),
  );

export const iconButton = (name, label, onclick) =>
  h("button.round", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export const button = (name, label, onclick, kind = "plain") =>
  h(`button.pill.${kind}`, { type: "button", onclick }, name && icon(name), label);

export const heading = (title, subtitle, ...actions) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.quiet", {}, subtitle)), ...actions);

/** A colour or font from the style sheets, for drawing on a canvas. */
export const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** The canvas's context, cleared, as sharp as the screen, and measured in CSS pixels. */
export function paint(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}
