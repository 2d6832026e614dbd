import { h, heading, show } from "../dom.js";
import { finder } from "../finder.js";
import { count } from "../format.js";
import { row } from "../rows.js";
import { status } from "../status.js";

const memory = { words: "" };

export function libraryView(signal) {
  const size = h("span");
  const showSize = () => show(size, count(status.tracks, "track"));
  status.addEventListener("change", showSize, { signal });
  showSize();
  return h("div", {}, heading("Library", size), finder((track, queue) => row(track, { queue }), signal, memory));
}
