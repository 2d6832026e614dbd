import { get } from "../api.js";
import { button, h, heading, show } from "../dom.js";
import { bytes, clock, count, dotted } from "../format.js";
import { list, row } from "../rows.js";
import { load, notice } from "../states.js";

const PAGE = 30;

const quality = (track) =>
  dotted(
    track.codec?.toUpperCase(),
    !track.lossless && track.bit_rate && `${Math.round(track.bit_rate / 1000)} kb/s`,
    bytes(track.size),
    clock(track.seconds),
  );

function copy(track, tag, kind = "") {
  const element = row(track, { detail: quality(track), aside: h("span", { class: `tag ${kind}` }, tag) });
  element.append(
    h(
      "code.path",
      {},
      track.path.split(/(?<=[/\\])/).flatMap((part) => [part, h("wbr")]),
    ),
  );
  return element;
}

const group = ({ tracks: [best, ...others], excerpts, reason }) =>
  h(
    "div.card.group",
    {},
    list(`Copies of ${best.title}`, [
      copy(best, reason ? `Best: ${reason}` : "Best", "good"),
      ...others.map((track) => copy(track, "Copy")),
      ...excerpts.map(({ track, start }) => copy(track, `Excerpt from ${clock(start)}`)),
    ]),
  );

function paged(groups) {
  const element = h("div", {}, groups.slice(0, PAGE).map(group));
  if (groups.length > PAGE) {
    const more = h(
      "div.actions",
      {},
      button(null, "Show more", () => more.replaceWith(paged(groups.slice(PAGE)))),
    );
    element.append(more);
  }
  return element;
}

export function duplicatesView(signal) {
  const summary = h("span", {}, "Recordings that you have more than once, whatever their names.");
  const body = h("div");
  load(body, "Comparing your recordings", async () => {
    const { groups } = await get("duplicates", {}, signal);
    if (!groups.length) return notice("check", "No duplicates", "You have each recording only once.");
    const spare = groups.flatMap(({ tracks }) => tracks.slice(1)).reduce((sum, track) => sum + track.size, 0);
    const found = dotted(count(groups.length, "recording"), spare && `${bytes(spare)} in lesser copies`);
    show(summary, `${found}. byear never deletes a file.`);
    return paged(groups);
  });
  return h("div", {}, heading("Duplicates", summary), body);
}
