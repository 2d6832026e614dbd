import { h, heading, show } from "../dom.js";
import { finder } from "../finder.js";
import { count } from "../format.js";
import { row } from "../rows.js";
import { status } from "../status.js";

// Made once, so that the words and the place in the list are still there after a look at another view.
let view;

export const libraryView = () => (view ??= build());

function build() {
  const size = h("span");
  const showSize = () => show(size, count(status.tracks, "track"));
  status.addEventListener("change", showSize);
  showSize();
  return h(
    "div",
    {},
    heading("Library", size),
    finder((track, queue) => row(track, { queue })),
  );
}
