import { h, icon } from "./dom.js";

/** A steady hue for a name. */
const hue = (text) => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 3607, 7) % 360;

/** The track's cover art, over a tile in a colour of its own for when it has none. */
export function cover(track) {
  const tile = h("span.cover", {}, icon(track.is_midi ? "keys" : "note"));
  tile.style.setProperty("--hue", hue(track.album || track.artist || track.title));
  if (!track.is_midi) {
    const onload = (event) => event.target.classList.add("loaded");
    tile.append(h("img", { alt: "", loading: "lazy", src: `api/tracks/${track.id}/cover`, onload }));
  }
  return tile;
}

export const byline = (track) => track.artist || (track.is_midi ? "MIDI file" : "Unknown artist");
