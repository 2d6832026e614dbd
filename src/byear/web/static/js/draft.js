// The playlist that is being made, with its undo history. The playlist's view mirrors it in the address.

import { go, link } from "./address.js";
import { count } from "./format.js";
import { player, requeue } from "./player/player.js";
import { keptOverReload, Store } from "./store.js";
import { toast } from "./ui/messages.js";

const MOST_UNDOS = 50;

export const SOURCE = { name: "Playlist", href: "#/playlist" };

/**
 * The address's own values. `seeds`, `to`, `unlike` and `tracks` are lists of ids, as are the tracks that
 * were `added` and taken `out` by hand. `ordered` says that the order is the user's; `stale`, that the recipe
 * has changed since the tracks were picked. The rest are `length`, `unit` and the filters.
 * @typedef {Record<string, string>} Draft
 */

export const draft = new Store({
  now: /** @type {Draft} */ ({}),
  undo: /** @type {Draft[]} */ ([]),
  redo: /** @type {Draft[]} */ ([]),
  /** The link that the view last showed. */
  shown: "",
});
draft.set(keptOverReload("playlist", () => draft.state) ?? {});

/** @param {string | undefined} text */
export const idsIn = (text) => (text?.match(/\d{1,15}/g) ?? []).map(Number);

/** @template Item @param {Item[]} items @param {Item[]} others */
export function except(items, others) {
  const unwanted = new Set(others);
  return items.filter((item) => !unwanted.has(item));
}

/** @param {Query} values @returns {Draft} */
const tidy = (values) =>
  Object.fromEntries(
    Object.entries(values)
      .map(([name, value]) => [name, String(value ?? "")])
      .filter(([, value]) => value)
      .sort(),
  );

/** @param {Query} values */
export const draftLink = (values) => link("playlist", tidy(values));

/**
 * A step that can be undone.
 * @param {Query} values
 */
export function replace(values) {
  const { now, undo } = draft.state;
  if (draftLink(values) === draftLink(now)) return;
  draft.set({ now: tidy(values), undo: [...undo, now].slice(-MOST_UNDOS), redo: [] });
}

/** @param {Query} changes */
export const edit = (changes) => replace({ ...draft.state.now, ...changes });

export function undo() {
  const { now, undo, redo } = draft.state;
  if (undo.length) draft.set({ now: undo.at(-1), undo: undo.slice(0, -1), redo: [...redo, now] });
}

export function redo() {
  const { now, undo, redo } = draft.state;
  if (redo.length) draft.set({ now: redo.at(-1), undo: [...undo, now], redo: redo.slice(0, -1) });
}

/**
 * Take newly picked tracks, and keep what was done by hand. It is part of the edit that asked for them.
 * @param {number[]} picked
 */
export function fill(picked) {
  const { now } = draft.state;
  const wanted = except([...picked, ...except(idsIn(now.added), picked)], idsIn(now.out));
  const kept = new Set(wanted);
  const placed = now.ordered ? idsIn(now.tracks).filter((id) => kept.has(id)) : [];
  const tracks = [...placed, ...except(wanted, placed)];
  draft.set({ now: tidy({ ...now, stale: null, tracks }) });
}

/** @param {Track[]} seeds */
export function startPlaylist(seeds) {
  const replacing = draft.state.now.tracks;
  replace({ seeds: seeds.map((track) => track.id), stale: 1 });
  go(draftLink(draft.state.now));
  if (replacing) toast("This replaced your last playlist.", ["Undo", undo]);
}

/** @param {Track[]} tracks */
export function addToPlaylist(tracks) {
  const { now } = draft.state;
  const have = new Set(idsIn(now.tracks));
  const fresh = tracks.filter((track) => !have.has(track.id)).map((track) => ({ ...track, start: null }));
  const ids = fresh.map((track) => track.id);
  edit({
    tracks: [...idsIn(now.tracks), ...ids],
    added: [...idsIn(now.added), ...ids],
    out: except(idsIn(now.out), ids),
  });
  if (player.state.source.href === SOURCE.href) requeue([...player.state.queue, ...fresh]);
  const said = ids.length ? `${count(ids.length, "track")} added to` : "That is already in";
  toast(`${said} the playlist.`, ["Show", SOURCE.href]);
}
