// All that is known of one track, and the music like it.

import { amend, link } from "../address.js";
import { get, messageOf } from "../api.js";
import { h, use } from "../dom.js";
import { startPlaylist } from "../draft.js";
import { byline, bytes, change, clock, dotted, encoding } from "../format.js";
import { current, play, player, press, seek } from "../player/player.js";
import { useRequest } from "../request.js";
import { useStore } from "../store.js";
import { button, filePath, heading, iconButton, mainButton, meter, section } from "../ui/controls.js";
import { CopyGroup } from "../ui/copy_group.js";
import { cover } from "../ui/cover.js";
import { filtersIn, useChoices, useFilters } from "../ui/filters.js";
import { similarList, trackList } from "../ui/rows.js";
import { leftOutNote, nothing, sentence, shown } from "../ui/states.js";
import { albumLink, artistLinks, openMenu, radioFrom } from "../ui/track_menu.js";
import { banner } from "./album.js";

const SHOWN_ELSEWHERE = ["title", "lyrics", "bpm", "musical_key"];

/** @param {string} id @returns {Requested<Track>} */
const useTrack = (id) => useRequest((signal) => get(`tracks/${id}`, {}, signal), [id]);

/** @param {ViewProps} props */
export function TrackView({ argument: id }) {
  const { playing } = useStore(player);
  return shown(useTrack(id), "Loading", (track) => {
    const sounding = playing && current()?.id === track.id;
    const detail = [
      track.artist ? artistLinks(track) : byline(track),
      track.album && [" · ", h("a", { href: albumLink(track.album_id) }, track.album)],
    ];
    return [
      banner(
        cover(track),
        dotted("Track", track.year, clock(track.seconds)),
        track.title,
        detail,
        mainButton(sounding ? "pause" : "play", sounding ? "Pause" : "Play", () => press(entryOf(track))),
        !track.is_midi && [
          button("radio", "Radio", () => radioFrom(track)),
          button("playlist", "Playlist", () => startPlaylist([track])),
        ],
        iconButton("more", `More about ${track.title}`, () => openMenu(track)),
      ),
      use(Facts, track),
      use(Related, { id, path: "versions", title: "Other versions", draw: versions }),
      use(Related, { id, path: "copies", title: "Copies", draw: copies }),
      !track.is_midi && use(Related, { id, path: "similar", title: "Sounds like", draw: alike }),
      use(Lyrics, { track }),
      section("Tags and file", tags(track)),
    ];
  });
}

/**
 * The track as the player has it, if it does.
 * @param {Track} track
 */
function entryOf(track) {
  const playing = current();
  return playing?.id === track.id ? playing : track;
}

/**
 * Each leads to the other tracks that share it.
 * @param {Track} track
 */
function Facts({ bpm, musical_key, loudness, styles }) {
  const camelot = useChoices()?.keys.find(({ name }) => name === musical_key)?.camelot;
  /** @param {string} name @param {Children} value */
  const fact = (name, value) => value && h("div.card", {}, h("dt", {}, name), h("dd", {}, value));
  /** @param {string} text @param {Query} filter */
  const others = (text, filter) => h("a", { href: link("library", filter) }, text);
  const beats = Math.round(bpm ?? 0);
  return h(
    "dl.facts",
    {},
    fact("Tempo", beats > 0 && others(`${beats} bpm`, { bpm: `${beats - 3}-${beats + 3}` })),
    fact("Key", musical_key && others(dotted(musical_key, camelot), { key: camelot })),
    fact("Loudness", loudness !== null && `${loudness.toFixed(1).replace("-", "−")} LUFS`),
    fact("Style", styles.length > 0 && styles.map((style, i) => [i > 0 && ", ", others(style, { style })])),
  );
}

/**
 * A part of the page that comes by itself. `draw` gives nothing for an empty answer.
 * @template {{left_out: LeftOut}} Data
 * @param {{id: string, path: string, title: string, draw: (data: Data, id: string) => Children}} props
 */
function Related({ id, path, title, draw }) {
  /** @type {Requested<Data>} */
  const { data, error } = useRequest((signal) => get(`tracks/${id}/${path}`, { top: 8 }, signal), [id]);
  const said = error ? messageOf(error) : data ? "None found." : "Looking…";
  return section(
    title,
    (data && draw(data, id)) || [
      h("p.quiet", { "aria-busy": !(data || error) }, sentence(said)),
      data && leftOutNote(data.left_out),
    ],
  );
}

/** @param {Matches} found */
function versions({ matches }) {
  const sure = matches.filter((match) => match.convincing && !match.copy);
  const rows = sure.map((match) => ({ ...match, start: null }));
  /**
   * A match tells how this track differs from it, and its row says the reverse.
   * @param {Track} match
   */
  const beside = (match) => ({
    detail: dotted(
      byline(match),
      match.year,
      change({ tempo: +(1 / (match.tempo ?? 1)).toFixed(2), semitones: -(match.semitones ?? 0) }),
    ),
    aside: meter(match.score ?? 0, "Confidence"),
  });
  return sure.length > 0 && trackList("Other versions", rows, beside);
}

/** @param {{groups: Group[], left_out: LeftOut}} found */
const copies = ({ groups }) => groups.length > 0 && groups.map((group) => use(CopyGroup, { group }));

/** @param {Matches} found @param {string} id */
const alike = ({ matches }, id) =>
  matches.some((match) => !match.copy) && [
    similarList(matches),
    button("alike", "More like this", `#/similar/${id}`),
  ];

/**
 * A timed line plays from its second.
 * @param {{track: Track}} props
 */
function Lyrics({ track }) {
  /** @type {Requested<{lines: LyricLine[]}>} */
  const { data } = useRequest((signal) => get(`tracks/${track.id}/lyrics`, {}, signal), [track.id]);
  /** @param {number} at */
  const sing = (at) => (current()?.id === track.id && player.state.playing ? seek(at) : play(track, { at }));
  const line = (/** @type {LyricLine} */ { text, start }) =>
    h("p", {}, start === null ? text : h("button", { type: "button", onClick: () => sing(start) }, text));
  return data?.lines[0] && section("Lyrics", h("div.card.lyrics", {}, data.lines.map(line)));
}

/** @param {Track} track */
function tags(track) {
  const sound =
    !track.is_midi &&
    dotted(
      `${track.sample_rate / 1000} kHz`,
      ["mono", "stereo"][track.channels - 1] ?? `${track.channels} channels`,
    );
  const rows = [
    ...Object.entries(track.tags)
      .filter(([name]) => !SHOWN_ELSEWHERE.includes(name))
      .map(([name, values]) => [
        name.replaceAll("_", " ").replace("musicbrainz", "MusicBrainz"),
        values.join("; "),
      ]),
    ["format", dotted(encoding(track), sound, bytes(track.size))],
    ["file", [filePath(track.path), track.is_span && `, from ${clock(track.offset)}`]],
  ];
  return h(
    "dl.card.tags",
    {},
    rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {ViewProps} props */
export function SimilarView({ argument: id, query }) {
  const filters = filtersIn(query);
  const [filterButton, panel] = useFilters(query, amend);
  /** @type {Requested<Matches>} */
  const request = useRequest(
    (signal) => get(`tracks/${id}/similar`, { top: 30, ...filters }, signal),
    [id, filters],
  );
  return shown(useTrack(id), "Loading", (track) => [
    heading(
      "More like this",
      null,
      button("radio", "Radio", () => radioFrom(track)),
      mainButton("playlist", "Make a playlist", () => startPlaylist([track])),
    ),
    h("div.card.group", {}, trackList("The track you chose", [track])),
    h("div.toolbar", {}, h("h2.label", {}, "Closest in sound"), filterButton),
    panel,
    shown(request, "Finding tracks that sound alike", ({ matches, left_out }) =>
      matches.some((match) => !match.copy)
        ? [leftOutNote(left_out), similarList(matches)]
        : nothing(left_out, "alike", "Nothing to compare", "Add more recordings, or use fewer filters."),
    ),
  ]);
}
