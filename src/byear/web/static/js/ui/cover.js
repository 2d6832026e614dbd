import { h } from "../dom.js";
import { icon } from "./controls.js";

/**
 * A steady hue for a name.
 * @param {string} text
 */
export const hue = (text) =>
  [...text].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 3607, 7) % 360;

/** @param {number} trackId */
export const coverUrl = (trackId) => `api/tracks/${trackId}/cover`;

const FLYING_PIXELS_A_MS = 1;
const LANDED_MS = 100;

/** Pictures that came while a list flew by. Most are gone again by the time that it slows. */
const waiting = /** @type {Map<HTMLImageElement, number>} */ (new Map());
const scrolling = { top: 0, time: 0, flying: false, timer: 0 };

/** @param {HTMLImageElement | null} picture @param {number} trackId */
function fetchUnlessFlying(picture, trackId) {
  if (!picture || picture.src) return;
  if (scrolling.flying) waiting.set(picture, trackId);
  else picture.src = coverUrl(trackId);
}

function land() {
  scrolling.flying = false;
  for (const [picture, trackId] of waiting) if (picture.isConnected) fetchUnlessFlying(picture, trackId);
  waiting.clear();
}

/** @param {Event} event */
function noteSpeed({ target, timeStamp }) {
  if (!(target instanceof Element)) return;
  const speed = Math.abs(target.scrollTop - scrolling.top) / (timeStamp - scrolling.time);
  clearTimeout(scrolling.timer);
  Object.assign(scrolling, { top: target.scrollTop, time: timeStamp, flying: speed > FLYING_PIXELS_A_MS });
  if (scrolling.flying) scrolling.timer = setTimeout(land, LANDED_MS);
  else land();
}

addEventListener("scroll", noteSpeed, { capture: true, passive: true });

/**
 * A track's cover art, over a tile in the colour of `name` for when it has none.
 * @param {number | null} trackId
 * @param {string} name
 * @param {string} symbol
 */
export function tile(trackId, name, symbol) {
  const picture =
    trackId !== null &&
    h("img", {
      key: trackId,
      alt: "",
      loading: "lazy",
      ref: (image) => fetchUnlessFlying(image, trackId),
      onLoad: (event) => event.currentTarget.classList.add("loaded"),
    });
  return h("span.cover", { class: symbol, style: { "--hue": hue(name) } }, icon(symbol), picture);
}

/** @param {Track} track */
export const cover = ({ id, album, artist, title, is_midi, gone }) =>
  tile(is_midi || gone ? null : id, album || artist || title, is_midi ? "keys" : "music");
