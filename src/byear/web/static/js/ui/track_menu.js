// All that can be done with a track.

import { link } from "../address.js";
import { h } from "../dom.js";
import { addToPlaylist, startPlaylist } from "../draft.js";
import { whichFile } from "../format.js";
import { playNext, playRadio } from "../player/player.js";
import { choice } from "./controls.js";
import { openDialog } from "./messages.js";

/** @param {number | null} id */
export const albumLink = (id) => link("album", { id });

/** @param {string} name */
export const artistLink = (name) => link("artist", { name });

/**
 * One by one, since `artist` joins them into a name that no artist has.
 * @param {Track} track
 */
const artistsOf = ({ artist, tags }) => (artist ? (tags.artist ?? tags.album_artist) : []);

/** @param {Track} track */
export const artistLinks = (track) =>
  artistsOf(track).map((name, i) => [i > 0 && "; ", h("a", { href: artistLink(name) }, name)]);

/** @param {Track} track */
export const radioFrom = (track) => playRadio(`“${track.title}”`, { seeds: [track.id] }, track);

/** @param {Track} track */
export const openMenu = (track) =>
  openDialog(track.title, [
    choice("info", "Details, versions and copies", `#/track/${track.id}`, whichFile(track)),
    !track.is_midi && [
      choice("alike", "More like this", `#/similar/${track.id}`),
      choice("radio", "Start a radio", () => radioFrom(track)),
      choice("playlist", "Make a playlist from it", () => startPlaylist([track])),
    ],
    choice("plus", "Add to the playlist", () => addToPlaylist([track])),
    choice("queue", "Play next", () => playNext(track)),
    track.album && choice("album", "Go to the album", albumLink(track.album_id), track.album),
    artistsOf(track).map((name) => choice("person", "Go to the artist", artistLink(name), name)),
  ]);
