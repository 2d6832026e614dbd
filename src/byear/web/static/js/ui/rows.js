// A track as a row of a list.

import { h, use } from "../dom.js";
import { byline, clock, dotted, heardAs, whichFile } from "../format.js";
import { entryKey, isCurrent, player, press } from "../player/player.js";
import { useStore } from "../store.js";
import { icon, iconButton, meter, names, tag } from "./controls.js";
import { cover } from "./cover.js";
import { LongList } from "./long_list.js";
import { openMenu } from "./track_menu.js";

const MOST_DRAWN = 200;

/**
 * @typedef {Playing & {
 *   track: Track, detail?: string, aside?: Children, before?: Children, after?: Children, below?: Children,
 *   active?: boolean, onPress?: () => void, attributes?: object,
 * }} RowProps
 */

/**
 * A press plays the track, from its `start` if it is a match, and then on through `queue`.
 * @param {RowProps} props
 */
export function Row({
  track,
  queue,
  source,
  detail,
  aside,
  before,
  after,
  below,
  active,
  onPress,
  attributes,
}) {
  const { playing } = useStore(player);
  const here = active ?? isCurrent(track);
  const from = track.start == null ? "" : `from ${clock(track.start)}`;
  const main = h(
    "button.press",
    {
      type: "button",
      "aria-label": `${here && playing ? "Pause" : "Play"} ${track.title}, ${byline(track)} ${from}`.trim(),
      onClick: onPress ?? (() => press(track, { queue, source })),
    },
    h("span.art", {}, cover(track), icon(here && playing ? "pause" : "play")),
    names(track.title, detail ?? dotted(byline(track), from || track.album, heardAs(track))),
  );
  return h(
    "li.row",
    { class: track.gone ? "gone" : "", "aria-current": here || undefined, ...attributes },
    before,
    main,
    track.gone ? tag("File is gone", "bad") : (aside ?? h("span.time", {}, clock(track.seconds))),
    iconButton("more", `More about ${track.title}`, () => openMenu(track)),
    after,
    below,
  );
}

/**
 * For tracks that would look alike in a list, a line that tells them apart.
 * @param {Track[]} tracks
 */
export function twinDetails(tracks) {
  const look = (/** @type {Track} */ track) => JSON.stringify([track.title, track.artist, track.album]);
  const first = new Map(tracks.map((track) => [look(track), track.id]));
  const twins = new Set(tracks.filter((track) => first.get(look(track)) !== track.id).map(look));
  return (/** @type {Track} */ track) =>
    twins.has(look(track)) ? dotted(byline(track), whichFile(track)) : undefined;
}

/** @param {string} label @param {Children} rows */
export const list = (label, rows) => h("ol.rows", { "aria-label": label }, rows);

/**
 * Rows that play one after another, unless they are matches at a second of their own.
 * @param {string} label
 * @param {Track[]} tracks
 * @param {(track: Track, place: number) => Partial<RowProps>} extras
 */
export function trackList(label, tracks, extras = () => ({}), source = { name: label }) {
  const detailOf = twinDetails(tracks);
  /** @param {number} place */
  function cell(place) {
    const track = tracks[place];
    const playing = track.start == null ? { queue: tracks, source } : {};
    return use(Row, {
      key: entryKey(track),
      track,
      detail: detailOf(track),
      ...playing,
      ...extras(track, place),
    });
  }
  if (tracks.length > MOST_DRAWN) return use(LongList, { label, total: tracks.length, cell });
  return list(label, [...tracks.keys()].map(cell));
}

/**
 * Other music than the seed's own copies.
 * @param {Match[]} matches
 */
export const similarList = (matches) =>
  trackList(
    "Similar tracks",
    matches.filter((match) => !match.copy),
    (match) => ({ aside: meter(match.score ?? 0, "Likeness") }),
  );
