// Shows the view that the address names, and handles the keys that work everywhere.

import { h, show } from "./dom.js";
import { watchDrops } from "./drop.js";
import { current, markPlaying, toggle } from "./player.js";
import { notice } from "./states.js";
import { status, watchStatus } from "./status.js";
import { duplicatesView } from "./views/duplicates.js";
import { libraryView } from "./views/library.js";
import { mapView } from "./views/map.js";
import { playlistView } from "./views/playlist.js";
import { searchView } from "./views/search.js";
import { similarView } from "./views/similar.js";

// A view takes a signal, which is aborted when the user leaves it, and returns its element.
const VIEWS = new Map([
  ["", { title: "Listen", view: searchView }],
  ["library", { title: "Library", view: libraryView }],
  ["similar", { title: "More like this", view: similarView, tab: "library" }],
  ["playlist", { title: "Playlist", view: playlistView }],
  ["map", { title: "Map", view: mapView }],
  ["duplicates", { title: "Duplicates", view: duplicatesView }],
]);

const main = document.querySelector("main");
let visit;
let wasEmpty;
let libraryScroll = 0;

const emptyLibrary = () =>
  notice(
    "folder",
    "Your library is empty",
    "Run this on the computer that byear is on, with your own music folder. Tracks appear here as they come in.",
    h("pre", {}, h("code", {}, status.add_command)),
    h("p.quiet", {}, "Your files are only read, and nothing leaves your computer."),
  );

function route() {
  if (status.tracks === undefined) return;
  const [, name = "", argument] = location.hash.split("/");
  const { title, view, tab = name } = VIEWS.get(name) ?? VIEWS.get("");
  visit?.abort();
  visit = new AbortController();
  document.title = `${title} · byear`;
  for (const link of document.querySelectorAll("nav .tab")) {
    link.ariaCurrent = link.hash === `#/${tab}` ? "page" : null;
  }
  show(main, status.tracks ? view(visit.signal, argument) : emptyLibrary());
  main.scrollTop = name === "library" ? libraryScroll : 0;
  markPlaying();
  main.focus({ preventScroll: true });
}

addEventListener("hashchange", route);
main.addEventListener("scroll", () => location.hash === "#/library" && (libraryScroll = main.scrollTop));
status.addEventListener("change", () => {
  if (wasEmpty !== !status.tracks) route();
  wasEmpty = !status.tracks;
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
  if (event.key === " " && current() && !event.target.closest("button")) {
    event.preventDefault();
    toggle();
  } else if (event.key === "/") {
    event.preventDefault();
    history.pushState(null, "", "#/library");
    route();
    main.querySelector("input")?.select();
    main.querySelector("input")?.focus();
  }
});

watchDrops();
watchStatus();
