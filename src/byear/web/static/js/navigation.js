// The tabs, each of which goes back to where the user last was in it, and the library's state beneath them.

import { address } from "./address.js";
import { h } from "./dom.js";
import { count, dotted, progressText } from "./format.js";
import { status } from "./status.js";
import { keptOverReload, useStore } from "./store.js";
import { icon } from "./ui/controls.js";
import { sentence } from "./ui/states.js";

const TABS = [
  { name: "Listen", symbol: "mic", views: ["", "found"] },
  { name: "Library", symbol: "music", views: ["library", "albums", "artists", "lyrics", "versions"] },
  { name: "Playlist", symbol: "playlist", views: ["playlist"] },
  { name: "Map", symbol: "map", views: ["map"] },
  { name: "Duplicates", symbol: "copies", views: ["duplicates"] },
];

/** @type {Record<string, string>} */
const lastSeen = keptOverReload("tabs", () => lastSeen) ?? {};

export function Navigation() {
  const { view } = useStore(address);
  const { library } = useStore(status);
  const tabs = TABS.map(({ name, symbol, views }) => {
    const here = views.includes(view);
    if (here) lastSeen[name] = location.hash;
    const href = (!here && lastSeen[name]) || `#/${views[0]}`;
    return h(
      "a.tab",
      { href, title: name, "aria-current": here ? "page" : undefined },
      icon(symbol),
      h("span", {}, name),
    );
  });
  const away = library ? library.left_out.away + library.left_out.deleted : 0;
  return h(
    "nav",
    { "aria-label": "Main" },
    h("a.brand", { href: "#/" }, h("img", { src: "logo.svg", alt: "" }), "byear"),
    tabs,
    library &&
      h(
        "p.size",
        {},
        dotted(count(library.tracks - away, "track"), away && `${away.toLocaleString("en")} out of reach`),
      ),
  );
}

/** A line above every view, while the server is out of reach or is at some long work. */
export function StatusLine() {
  const { view } = useStore(address);
  const { library, trouble } = useStore(status);
  if (trouble)
    return h("p.status.trouble", { role: "alert" }, icon("alert"), h("span", {}, sentence(trouble)));
  // A survey's own view tells of it.
  const [survey, comparing] = Object.entries(library?.comparing ?? {}).find(([name]) => name !== view) ?? [];
  const progress = library?.adding ?? comparing;
  if (!progress) return null;
  const work = library?.adding ? "Adding music" : `Looking for ${survey}`;
  return h(
    "p.status",
    {},
    h("span", {}, progressText(library?.adding ?? { ...progress, task: work, total: 0 })),
    h("progress", { "aria-label": work, value: progress.done, max: progress.total }),
  );
}
