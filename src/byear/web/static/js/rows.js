// A track as a row of a list.

import { byline, cover } from "./cover.js";
import { h, icon } from "./dom.js";
import { clock, dotted } from "./format.js";
import { isPlaying, play, toggle } from "./player.js";

/** Marks `element` as standing for `track`, so that the player can show it as playing. */
export function standFor(track, element) {
  element.dataset.track = track.id;
  element.classList.toggle("playing", isPlaying(track.id));
  return element;
}

export const playOrPause = (track, start, queue) =>
  isPlaying(track.id) ? toggle() : play(track, start, queue);

function alikeLink(track) {
  if (track.is_midi) return h("span.round");
  const attributes = { href: `#/similar/${track.id}`, title: "More like this" };
  return h("a.round", { ...attributes, "aria-label": `More like ${track.title}` }, icon("alike"));
}

export function meter(score, label) {
  const percent = score < 0.005 ? "<1%" : `${Math.round(100 * score)}%`;
  const bar = h("span.bar");
  bar.style.setProperty("--done", `${100 * score}%`);
  return h("span.meter", { role: "img", "aria-label": `${label} ${percent}`, title: label }, bar, percent);
}

/** Pressing the row plays the track: from `start`, which a match brings with it, and on through `queue`. */
export function row(track, { queue, start = track.start, detail, aside, actions = [] } = {}) {
  const from = start ? `from ${clock(start)}` : "";
  const press = h(
    "button.press",
    {
      type: "button",
      "aria-label": `Play ${track.title}, ${byline(track)} ${from}`.trim(),
      onclick: () => playOrPause(track, start ?? 0, queue),
    },
    h("span.art", {}, cover(track), icon("play"), icon("pause")),
    h(
      "span.names",
      {},
      h("strong", {}, track.title),
      h("span", {}, detail ?? dotted(byline(track), from || track.album)),
    ),
  );
  return standFor(
    track,
    h("li.row", {}, press, aside ?? h("span.time", {}, clock(track.seconds)), alikeLink(track), ...actions),
  );
}

export const list = (label, rows) => h("ol.rows", { "aria-label": label }, rows);

export const similarList = (matches) =>
  list(
    "Similar tracks",
    matches.map((match) => row(match, { queue: matches, aside: meter(match.score, "Likeness") })),
  );
