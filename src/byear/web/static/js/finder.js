// A search box over a list of the library's tracks that grows as it is scrolled.

import { get, latestOnly } from "./api.js";
import { h, icon, show } from "./dom.js";
import { failure, notice, waiting } from "./states.js";
import { status } from "./status.js";

const PAGE = 60;
const MOST_AT_ONCE = 600;
const TYPING_MS = 120;

/** `makeRow(track, tracks)` gives a list item. Aborting `signal` ends the list's updates. */
export function finder(makeRow, signal) {
  const newRequest = latestOnly();
  const rows = h("ol.rows", { "aria-label": "Tracks" });
  const end = h("div", {}, waiting("Loading"));
  let tracks = [];
  let typing;

  async function fetchRows(offset, limit) {
    nearEnd.disconnect();
    try {
      const page = await get("tracks", { q: box.value, offset, limit }, newRequest());
      const kept = offset || sharedStart(tracks, page.tracks);
      tracks.splice(kept, Infinity, ...page.tracks.slice(kept - offset));
      while (rows.children[kept]) rows.lastChild.remove();
      rows.append(...tracks.slice(kept).map((track) => makeRow(track, tracks)));
      show(end, page.more ? waiting("Loading") : !tracks.length && none());
      if (page.more) nearEnd.observe(end);
    } catch (error) {
      if (error.name !== "AbortError")
        show(
          end,
          failure(error, () => fetchRows(offset, limit)),
        );
    }
  }

  const none = () =>
    box.value
      ? notice("search", "No such track", "No title, artist, album or file name has all of those words.")
      : notice("folder", "Your music is away", "Plug in the disk that it is on, and the tracks are back.");
  const nearEnd = new IntersectionObserver(
    ([entry]) => entry.isIntersecting && fetchRows(tracks.length, PAGE),
  );
  const refresh = () => tracks.length <= MOST_AT_ONCE && fetchRows(0, Math.max(PAGE, tracks.length));
  status.addEventListener("change", refresh, { signal });
  signal?.addEventListener("abort", () => nearEnd.disconnect());

  const box = h("input", {
    type: "search",
    placeholder: "Title, artist or album",
    "aria-label": "Search the library",
    maxlength: 200,
    autocomplete: "off",
    oninput: () => {
      clearTimeout(typing);
      typing = setTimeout(() => fetchRows(0, PAGE), TYPING_MS);
    },
  });
  fetchRows(0, PAGE);
  return h("div.finder", {}, h("label.field", {}, icon("search"), box), rows, end);
}

/** How many tracks two lists start with in common. Their rows are left alone, and so keep the focus. */
function sharedStart(a, b) {
  const differs = a.findIndex((track, i) => JSON.stringify(track) !== JSON.stringify(b[i]));
  return differs < 0 ? a.length : differs;
}
