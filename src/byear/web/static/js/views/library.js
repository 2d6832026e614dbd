// Browsing: tracks, albums and artists, a search by lyrics, and the songs that have several versions.

import { useState } from "../../vendor/hooks.js";
import { amend, link } from "../address.js";
import { get } from "../api.js";
import { h, use } from "../dom.js";
import { byline, count, dotted } from "../format.js";
import { useRequest } from "../request.js";
import { status } from "../status.js";
import { useStore } from "../store.js";
import { heading, names, segments } from "../ui/controls.js";
import { tile } from "../ui/cover.js";
import { filtersIn, isFiltered, useFilters } from "../ui/filters.js";
import { GrowingList } from "../ui/growing_list.js";
import { PagedList } from "../ui/paged_list.js";
import { Row, trackList, twinDetails } from "../ui/rows.js";
import { leftOutNote, nothing, notice, shown, unlisted } from "../ui/states.js";
import { useSurvey } from "../ui/survey.js";
import { albumLink, artistLink } from "../ui/track_menu.js";
import { searchBox } from "../ui/track_search.js";

/** @typedef {{query: Query, empty: Children, onTotal?: (total: number) => void}} ListProps */

const EARLY_SONGS = 1000;
const PARTS = [
  { view: "library", name: "Tracks", noun: "track", hint: "Title, artist or album", List: TrackList },
  { view: "albums", name: "Albums", noun: "album", hint: "Album or artist", List: AlbumList },
  { view: "artists", name: "Artists", noun: "artist", hint: "Artist", List: ArtistList },
  { view: "lyrics", name: "Lyrics", noun: "", hint: "A few words that you remember", List: LyricsList },
  { view: "versions", name: "Versions", noun: "", hint: "Title or artist", List: VersionList },
];

/** @param {ViewProps & {view: string}} props */
export function LibraryView({ view, query: values }) {
  const part = PARTS.find((each) => each.view === view) ?? PARTS[0];
  const { library } = useStore(status);
  const [total, onTotal] = useState(/** @type {number | null} */ (null));
  const [filterButton, filters] = useFilters(values, amend);
  if (!library) return null;

  const query = { q: values.q, ...filtersIn(values) };
  const away = unlisted(library.left_out);
  const advice =
    values.q || isFiltered(values) ? "Try fewer words or filters." : "Your files’ tags name none.";
  const empty = nothing(away, "search", `No such ${part.noun}`, advice);
  return [
    heading(
      "Library",
      part.noun && total !== null ? count(total, part.noun) : "Your music, by its tags and words",
    ),
    segments(
      "Parts of the library",
      PARTS.map((each) => [each.name, link(each.view, query), each === part]),
    ),
    h(
      "div.toolbar.sticky",
      {},
      searchBox(part.hint, values.q ?? "", (q) => amend({ q })),
      filterButton,
    ),
    filters,
    Boolean(total) && leftOutNote(away),
    use(part.List, { query, empty, onTotal }),
  ];
}

/**
 * Playing goes on past the rows that were fetched.
 * @param {ListProps & {name?: string}} props
 */
export function TrackList({ name = "Library", ...props }) {
  /** @param {Track[]} queue @param {number} offset */
  function draw(queue, offset) {
    const source = { name, list: props.query, offset };
    const detailOf = twinDetails(queue);
    return (/** @type {Track} */ track) =>
      use(Row, { key: track.id, track, queue, source, detail: detailOf(track) });
  }
  return use(PagedList, { ...props, path: "tracks", label: "Tracks", draw });
}

/** @param {Album} album */
const albumTile = ({ id, title, artist, year, cover }) =>
  h(
    "li",
    { key: id },
    h("a.tile", { href: albumLink(id) }, tile(cover, title, "album"), names(title, dotted(artist, year))),
  );

/** @param {ListProps} props */
export function AlbumList(props) {
  return use(PagedList, { ...props, path: "albums", label: "Albums", tiles: true, draw: () => albumTile });
}

/** @param {Artist} artist */
function artistRow({ name, tracks, albums, cover }) {
  const detail = dotted(albums && count(albums, "album"), count(tracks, "track"));
  return h(
    "li.row",
    { key: name },
    h("a.press", { href: artistLink(name) }, tile(cover, name, "person"), names(name, detail)),
  );
}

/** @param {ListProps} props */
function ArtistList(props) {
  return use(PagedList, { ...props, path: "artists", label: "Artists", draw: () => artistRow });
}

/** @param {ListProps} props */
function LyricsList({ query }) {
  const words = String(query.q ?? "").trim();
  /** @type {Requested<{matches: (Match & {line: string})[], left_out: LeftOut} | null>} */
  const request = useRequest(async (signal) => (words ? get("lyrics", query, signal) : null), [query]);
  const about = "Lyrics come from your files’ tags, and from .lrc files beside them.";
  return shown(request, "Searching the lyrics", (found) => {
    if (!found)
      return notice("lyrics", "Find a song by its words", `A wrong word or two is forgiven. ${about}`);
    const { matches, left_out } = found;
    if (!matches.length) return nothing(left_out, "lyrics", "No song has those words", about);
    return [
      leftOutNote(left_out),
      trackList("Songs with those words", matches, (track, i) => ({
        detail: dotted(`“${matches[i].line}”`, byline(track)),
      })),
    ];
  });
}

/** @param {ListProps} props */
function VersionList({ query: { q, ...filters } }) {
  /** @type {ReturnType<typeof useSurvey<{songs: {tracks: Track[]}[], left_out: LeftOut}>>} */
  const survey = useSurvey("versions", filters, EARLY_SONGS);
  const words = String(q ?? "").toLowerCase();
  /** @param {{tracks: Track[]}} song */
  const draw = ({ tracks }) =>
    h("div.card.group", { key: tracks[0].id }, trackList(`Versions of ${tracks[0].title}`, tracks));
  return survey.draw(
    "Comparing your songs.",
    ({ songs, left_out }) => {
      const items = songs.filter(({ tracks }) =>
        tracks.some((track) => `${track.title} ${track.artist}`.toLowerCase().includes(words)),
      );
      return items.length > 0 && [leftOutNote(left_out), use(GrowingList, { items, draw })];
    },
    ({ left_out }) =>
      nothing(left_out, "versions", "No such song", "None was found in more than one version."),
  );
}
