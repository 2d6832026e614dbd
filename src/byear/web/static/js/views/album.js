// An album, and an artist.

import { useState } from "../../vendor/hooks.js";
import { get } from "../api.js";
import { h, use } from "../dom.js";
import { addToPlaylist, startPlaylist } from "../draft.js";
import { byline, count, dotted, extent, tempoAndKey } from "../format.js";
import { play, playRadio } from "../player/player.js";
import { useRequest } from "../request.js";
import { actions, button, iconButton, mainButton, section } from "../ui/controls.js";
import { cover, tile } from "../ui/cover.js";
import { trackList } from "../ui/rows.js";
import { notice, shown } from "../ui/states.js";
import { artistLinks } from "../ui/track_menu.js";
import { AlbumList, TrackList } from "./library.js";

const MOST_TRACKS = 1000; // that the server gives at once

/**
 * @param {Children} picture
 * @param {string} kind
 * @param {string} title
 * @param {Children} detail
 * @param {Children[]} buttons
 */
export const banner = (picture, kind, title, detail, ...buttons) =>
  h(
    "header.banner",
    {},
    picture,
    h("div", {}, h("p.kind", {}, kind), h("h1", {}, title), h("p.quiet", {}, detail)),
    actions(...buttons),
  );

/** @param {string} kind */
const absent = (kind) =>
  notice(
    "search",
    `No such ${kind}`,
    "Its files may be on a disk that is away, or their tags may have changed.",
  );

/** @param {Track[]} tracks @param {Source} source @param {RadioSeeds} radio */
function waysToPlay(tracks, source, radio) {
  const recordings = tracks.filter((track) => !track.is_midi);
  return [
    mainButton("play", "Play", () => play(tracks[0], { queue: tracks, source })),
    recordings.length > 0 && [
      button("radio", "Radio", () => playRadio(source.name, radio)),
      button("playlist", "Playlist", () => startPlaylist(spread(recordings))),
    ],
  ];
}

const SEEDS = 5;

/**
 * A few tracks from all over a list.
 * @param {Track[]} tracks
 */
const spread = (tracks) => tracks.filter((_, i) => i % Math.ceil(tracks.length / SEEDS) === 0);

/** @param {ViewProps} props */
export function AlbumView({ query: { id } }) {
  const list = { album_id: Number(id) || 0 };
  /** @type {Requested<[{albums: Album[]}, {tracks: Track[]}]>} */
  const request = useRequest(
    (signal) =>
      Promise.all([get("albums", list, signal), get("tracks", { ...list, limit: MOST_TRACKS }, signal)]),
    [id],
  );
  return shown(request, "Loading", ([{ albums }, { tracks }]) => {
    const [album] = albums;
    if (!album || !tracks.length) return absent("album");
    const source = { name: album.title, href: location.hash, list, offset: MOST_TRACKS };
    const discs = new Set(tracks.map((track) => track.disc_number)).size;
    const theirs = tracks.find((track) => track.artist === album.artist);
    const by = theirs ? artistLinks(theirs) : album.artist;
    /** @param {Track} track */
    const numbered = (track) => ({
      before: h(
        "span.number",
        {},
        [discs > 1 && track.disc_number, track.track_number].filter(Boolean).join("·"),
      ),
      detail: dotted(byline(track), tempoAndKey(track)),
    });
    return [
      banner(
        cover(tracks[0]),
        "Album",
        album.title,
        [by, album.artist && " · ", dotted(album.year, extent(tracks))],
        waysToPlay(tracks, source, list),
        iconButton("plus", "Add to the playlist", () => addToPlaylist(tracks)),
      ),
      trackList("Tracks", tracks, numbered, source),
    ];
  });
}

/** @param {ViewProps} props */
export function ArtistView({ query: { name = "none" } }) {
  const list = { artist_is: name };
  const [albums, setAlbums] = useState(0);
  /** @type {Requested<{tracks: Track[], total: number}>} */
  const request = useRequest((signal) => get("tracks", { ...list, limit: 100 }, signal), [name]);
  return shown(request, "Loading", ({ tracks, total }) => {
    if (!tracks.length) return absent("artist");
    const source = { name, href: location.hash, list, offset: tracks.length };
    const detail = dotted(albums && count(albums, "album"), count(total, "track"));
    return [
      banner(tile(tracks[0].id, name, "person"), "Artist", name, detail, waysToPlay(tracks, source, list)),
      use(AlbumList, { query: list, empty: null, onTotal: setAlbums }),
      section("Tracks", use(TrackList, { name, query: list, empty: null })),
    ];
  });
}
