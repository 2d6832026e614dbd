// The playlist: its recipe, and its tracks, which can be edited by hand.

import { useLayoutEffect, useMemo } from "../../vendor/hooks.js";
import { amend } from "../address.js";
import { lookUp, post, postForFile } from "../api.js";
import { h, saveFile, use } from "../dom.js";
import { draft, draftLink, edit, except, fill, idsIn, redo, replace, SOURCE, undo } from "../draft.js";
import { byline, count, dotted, extent, tempoAndKey } from "../format.js";
import { play, player, requeue } from "../player/player.js";
import { useRequest } from "../request.js";
import { status } from "../status.js";
import { useStore } from "../store.js";
import { actions, button, choice, heading, iconButton, mainButton } from "../ui/controls.js";
import { filtersIn, isFiltered } from "../ui/filters.js";
import { complain, openDialog, toast } from "../ui/messages.js";
import { useReordering } from "../ui/reordering.js";
import { trackList, twinDetails } from "../ui/rows.js";
import { leftOutNote, notice, shown } from "../ui/states.js";
import { lengthOf, Recipe } from "./recipe.js";

/** @typedef {import("../draft.js").Draft} Draft */

const FILES = [
  { path: "playlist.m3u8", player: "vlc", name: "M3U8", hint: "For most players" },
  {
    path: "playlist.m3u8",
    player: "mpv",
    name: "M3U8 for mpv",
    hint: "It finds a cue sheet’s tracks its own way",
  },
  { path: "playlist.xspf", player: "vlc", name: "XSPF", hint: "For VLC, whatever the files are called" },
];

/** @param {ViewProps} props */
export function PlaylistView({ query: { scroll: _, ...linked } }) {
  const { now, undo: past, redo: future } = useStore(draft);
  const { library } = useStore(status);
  useMirror(linked);

  const ids = [...new Set([now.seeds, now.to, now.unlike, now.tracks, now.out].flatMap(idsIn))].sort();
  const known = useRequest((signal) => lookUp(ids, signal), ids);
  const recipe = now.stale ? now : null;
  const picking = useRequest(async (signal) => recipe && pick(recipe, signal), [recipe]);
  const complete = !known.busy || ids.every((id) => known.data?.has(id));
  const tracks = useMemo(() => entries(idsIn(now.tracks), known.data), [now.tracks, known.data]);

  useLayoutEffect(() => {
    const { source, queue } = player.state;
    if (source.href !== SOURCE.href || known.busy || !known.data || now.stale) return;
    // A wholly new playlist leaves the old one playing.
    const listed = new Set(tracks.map(({ id }) => id));
    if (!listed.size || queue.some(({ id }) => listed.has(id))) requeue(tracks);
  }, [tracks, known.busy]);

  return [
    heading(
      "Playlist",
      null,
      iconButton("undo", "Undo", undo, { disabled: !past.length }),
      iconButton("redo", "Redo", redo, { disabled: !future.length }),
      button(null, "Clear", () => replace({}), { disabled: !Object.keys(now).length }),
    ),
    use(Recipe, { now, known: known.data }),
    now.stale
      ? shown({ ...picking, data: undefined }, "Picking tracks", () => null)
      : shown({ ...known, data: complete ? known.data : undefined, busy: false }, "Loading", (found) => [
          library &&
            leftOutNote({
              ...library.left_out,
              changed: 0,
              pending: { similar: library.left_out.pending.similar },
            }),
          !known.busy && remarks(now, found),
          now.tracks
            ? use(Tracks, { now, tracks })
            : notice(
                "playlist",
                "Choose a track or a style to start from",
                "The rest are picked by their sound.",
              ),
        ]),
  ];
}

/**
 * Takes a playlist that a link brings, and keeps the address true to the draft.
 * @param {Draft} linked
 */
function useMirror(linked) {
  const { now } = useStore(draft);
  useLayoutEffect(() => {
    // Tracks may have been added since this address was written.
    if (Object.keys(linked).length && draftLink(linked) !== draft.state.shown) replace(linked);
  }, []);
  useLayoutEffect(() => {
    const { now } = draft.state;
    amend({ ...Object.fromEntries(Object.keys(linked).map((name) => [name, null])), ...now });
    draft.set({ shown: draftLink(now) });
  }, [now]);
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function onKey({ key, ctrlKey, metaKey, shiftKey, target }) {
      if ((ctrlKey || metaKey) && key.toLowerCase() === "z" && !(target instanceof HTMLInputElement))
        (shiftKey ? redo : undo)();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** @param {Draft} recipe @param {AbortSignal} signal */
async function pick(recipe, signal) {
  const [seeds, unlike, [to], without] = [recipe.seeds, recipe.unlike, recipe.to, recipe.out].map(idsIn);
  if (!seeds.length && !isFiltered(recipe)) return fill([]);
  const { length, unit } = lengthOf(recipe);
  /** @type {{tracks: Track[]}} */
  const { tracks } = await post(
    "playlist",
    { seeds, unlike, to, without, [unit]: length },
    filtersIn(recipe),
    signal,
  );
  if (signal.aborted) return;
  const minutes = tracks.reduce((sum, track) => sum + track.seconds / 60, 0);
  const short = unit === "tracks" ? tracks.length < length : minutes < 0.8 * length;
  if (short) toast(`Only ${count(tracks.length, "track")} fit. A song is never repeated.`);
  fill(tracks.map((track) => track.id));
}

/** @param {number[]} ids @param {Map<number, Track>} [known] @returns {Track[]} */
function entries(ids, known) {
  const turns = new Map();
  return ids.flatMap((id) => {
    const [track, turn] = [known?.get(id), turns.get(id) ?? 0];
    turns.set(id, turn + 1);
    return track ? [{ ...track, turn }] : [];
  });
}

/**
 * What the user might look for in the list, and not find.
 * @param {Draft} now
 * @param {Map<number, Track>} known
 */
function remarks(now, known) {
  const listed = idsIn(now.tracks);
  const accounted = new Set([...listed, ...idsIn(now.out)]);
  const unlisted = [now.seeds, now.to].flatMap(idsIn).filter((id) => !accounted.has(id) && known.has(id));
  const forgotten = listed.filter((id) => !known.has(id)).length;
  const titles = unlisted.map((id) => `“${known.get(id)?.title}”`).join(", ");
  return [
    titles &&
      h("p.note", { role: "note" }, `${titles} set the sound, but didn’t fit the length or the filters.`),
    forgotten > 0 &&
      h("p.note", { role: "note" }, `${count(forgotten, "track has", "tracks have")} left the library.`),
  ];
}

/** @param {{now: Draft, tracks: Track[]}} props */
function Tracks({ now, tracks: listed }) {
  /** @param {Track[]} order @param {Query} changes */
  const arrange = (order, changes) => edit({ tracks: order.map((track) => track.id), ...changes });
  const { items: tracks, handle, dragged } = useReordering(listed, (order) => arrange(order, { ordered: 1 }));
  const detailOf = twinDetails(tracks);

  /** @param {Track} track @param {MouseEvent} event */
  function remove(track, { detail: clicks, currentTarget }) {
    if (clicks > 1) return; // the next row has slid under a double click
    const row = /** @type {HTMLElement} */ (currentTarget).closest("li");
    /** @type {HTMLElement | null | undefined} */ (
      (row?.nextSibling ?? row?.previousSibling)?.lastChild
    )?.focus();
    const rest = tracks.filter((other) => other !== track);
    arrange(rest, { out: [...idsIn(now.out), track.id] });
    toast(`Removed “${track.title}”.`, ["Undo", undo]);
  }

  async function orderForMixing() {
    const { tracks: order } = await post("playlist/mix", {
      tracks: (await present(tracks)).map(({ id }) => id),
    });
    arrange(order, { ordered: 1 });
  }

  const downloads = FILES.map((file) =>
    choice("download", file.name, () => download(tracks, file).catch(complain), file.hint),
  );
  return [
    h(
      "div.toolbar",
      {},
      h("h2.label", {}, extent(tracks)),
      actions(
        mainButton("play", "Play", () => tracks.length && play(tracks[0], { queue: tracks, source: SOURCE })),
        button("mix", "Mix order", () => orderForMixing().catch(complain), {
          title: "Reorder so that tempo and key flow",
        }),
        button("download", "Download", () => openDialog("Download the playlist", downloads)),
      ),
    ),
    trackList(
      "Playlist",
      tracks,
      (track, place) => ({
        detail: detailOf(track) ?? dotted(byline(track), tempoAndKey(track)),
        before: handle(place, track.title),
        after: iconButton("close", `Remove ${track.title}`, (event) => remove(track, event)),
        attributes: { "data-dragged": track === dragged || undefined },
      }),
      SOURCE,
    ),
  ];
}

/**
 * Those of `tracks` whose files are there now. The user is told of the others.
 * @param {Track[]} tracks
 */
async function present(tracks) {
  const known = await lookUp(tracks.map((track) => track.id));
  const gone = tracks.filter(({ id }) => !known.has(id) || known.get(id)?.gone);
  const named =
    gone.length > 3 ? count(gone.length, "track") : gone.map((track) => `“${track.title}”`).join(", ");
  if (gone.length) toast(`Left out ${named}: the file has moved, or its disk is away.`);
  return except(tracks, gone);
}

/** @param {Track[]} tracks @param {(typeof FILES)[number]} file */
async function download(tracks, { path, player }) {
  const ids = (await present(tracks)).map((track) => track.id);
  saveFile(await postForFile(path, { tracks: ids, player }), path);
}
