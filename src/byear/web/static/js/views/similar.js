import { get } from "../api.js";
import { button, h, heading } from "../dom.js";
import { list, row, similarList } from "../rows.js";
import { load, notice } from "../states.js";
import { startPlaylist } from "./playlist.js";

export function similarView(signal, id) {
  const view = h("div");
  const path = `tracks/${Number(id)}`;
  load(view, "Finding tracks that sound alike", async () => {
    const [track, { matches }] = await Promise.all([
      get(path, {}, signal),
      get(`${path}/similar`, { top: 25 }, signal),
    ]);
    return [
      heading(
        "More like this",
        null,
        button("playlist", "Make a playlist", () => startPlaylist(track), "solid"),
      ),
      h("div.card.seed", {}, list("The track you chose", [row(track)])),
      h("h2.label", {}, "Closest in sound"),
      matches.length
        ? similarList(matches)
        : notice("alike", "Nothing to compare", "Add more recordings first."),
    ];
  });
  return view;
}
