// Builds a playlist from tracks to start from, to steer away from and to end at.

import { latestOnly, post, postForFile } from "../api.js";
import { byline, cover } from "../cover.js";
import { openDialog } from "../dialog.js";
import { button, h, heading, iconButton, show } from "../dom.js";
import { finder } from "../finder.js";
import { count, dotted, duration } from "../format.js";
import { play } from "../player.js";
import { list, row } from "../rows.js";
import { load, notice, toast } from "../states.js";

const ROLES = [
  { role: "seeds", label: "Start from", most: 10 },
  { role: "to", label: "End at", most: 1 },
  { role: "unlike", label: "Less like", most: 10 },
];
const LENGTHS = {
  "10 tracks": { tracks: 10 },
  "25 tracks": { tracks: 25 },
  "30 minutes": { minutes: 30 },
  "1 hour": { minutes: 60 },
  "3 hours": { minutes: 180 },
};

const draft = { seeds: [], to: [], unlike: [], length: "10 tracks", tracks: null };
const newRequest = latestOnly();
const ids = (tracks) => tracks.map((track) => track.id);

export function startPlaylist(track) {
  Object.assign(draft, { seeds: [track], to: [], unlike: [], tracks: null });
  location.hash = "#/playlist";
}

export function playlistView() {
  const result = h("div");
  const rebuild = () => {
    draft.tracks = null;
    showResult(result);
  };
  const length = h(
    "select",
    {
      id: "length",
      onchange: () => {
        draft.length = length.value;
        rebuild();
      },
    },
    Object.keys(LENGTHS).map((name) => h("option", { selected: name === draft.length }, name)),
  );
  const recipe = h(
    "div.card.recipe",
    {},
    ROLES.flatMap((role) => [h("span", {}, role.label), chips(role, rebuild)]),
    h("label", { for: "length" }, "Length"),
    length,
  );
  showResult(result);
  return h("div", {}, heading("Playlist", "Tracks that flow, one into the next."), recipe, result);
}

function chips({ role, label, most }, onChange) {
  const element = h("div.chips", { role: "group", "aria-label": label });
  const set = (tracks) => {
    draft[role] = tracks;
    draw();
    element.querySelector("button").focus();
    onChange();
  };
  const chip = (track) =>
    h(
      "span.chip",
      {},
      cover(track),
      h("span.name", {}, track.title),
      iconButton("close", `Remove ${track.title}`, () => set(draft[role].filter((other) => other !== track))),
    );
  const add = () =>
    choose(label, (track) => set([...draft[role].filter(({ id }) => id !== track.id), track]));
  const adder = () =>
    draft[role].length ? iconButton("plus", "Add another", add) : button("plus", "Choose", add);
  const draw = () => show(element, draft[role].map(chip), draft[role].length < most && adder());
  return draw();
}

function choose(title, onChoice) {
  const open = new AbortController();
  const option = (track) => {
    const onclick = () => {
      dialog.close();
      onChoice(track);
    };
    const names = h("span.names", {}, h("strong", {}, track.title), h("span", {}, byline(track)));
    return h(
      "li.row",
      {},
      h("button.press", { type: "button", disabled: track.is_midi, onclick }, cover(track), names),
    );
  };
  const dialog = openDialog(title, finder(option, open.signal));
  dialog.classList.add("tall");
  dialog.addEventListener("close", () => open.abort());
  dialog.querySelector("input").focus();
}

function showResult(element) {
  const signal = newRequest();
  if (!draft.seeds.length) {
    return show(
      element,
      notice("playlist", "Choose a track to start from", "The rest are picked by their sound."),
    );
  }
  load(element, "Picking tracks", async () => {
    const recipe = { seeds: ids(draft.seeds), unlike: ids(draft.unlike), to: draft.to[0]?.id };
    draft.tracks ??= (await post("playlist", { ...recipe, ...LENGTHS[draft.length] }, signal)).tracks;
    return playlist(draft.tracks);
  });
}

function playlist(tracks) {
  const size = h("h2.label");
  const showSize = () => {
    show(
      size,
      dotted(count(tracks.length, "track"), duration(tracks.reduce((sum, t) => sum + t.seconds, 0))),
    );
    for (const action of actions.children) action.disabled = !tracks.length;
  };
  const removable = (track) => {
    const remove = iconButton("close", `Remove ${track.title}`, () => {
      tracks.splice(tracks.indexOf(track), 1);
      (element.nextSibling ?? element.previousSibling)?.lastChild.focus();
      element.remove();
      showSize();
    });
    const element = row(track, { queue: tracks, actions: [remove] });
    return element;
  };
  const actions = h(
    "div.actions",
    {},
    button("play", "Play", () => play(tracks[0], 0, tracks), "solid"),
    button("download", "Download", () => download(tracks)),
  );
  showSize();
  return [h("div.toolbar", {}, size, actions), list("Playlist", tracks.map(removable))];
}

async function download(tracks) {
  try {
    const href = URL.createObjectURL(await postForFile("playlist.m3u8", { tracks: ids(tracks) }));
    h("a", { href, download: "playlist.m3u8" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    toast(error.message);
  }
}
