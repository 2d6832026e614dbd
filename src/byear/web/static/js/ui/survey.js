// A comparison of the whole library, which may take minutes. Meanwhile, what is known so far is shown.

import { get } from "../api.js";
import { h } from "../dom.js";
import { progressText } from "../format.js";
import { useRequest } from "../request.js";
import { status } from "../status.js";
import { useStore } from "../store.js";
import { shown } from "./states.js";

const REFRESH_MS = 10_000;

/**
 * Asks `path` for its answer and, until that comes, for the first few that are `known` already.
 * @template Data
 * @param {string} path
 * @param {Query} query
 * @param {number} known
 */
export function useSurvey(path, query, known) {
  const progress = useStore(status).library?.comparing[path];
  /** @type {Requested<Data>} */
  const whole = useRequest((signal) => get(path, query, signal), [query]);
  const underWay = whole.busy || Boolean(progress);
  /** @type {Requested<Data | undefined>} */
  const early = useRequest(
    async (signal) => (whole.busy ? get(path, { ...query, known }, signal) : undefined),
    [query, whole.busy, progress && Math.floor(Date.now() / REFRESH_MS)],
  );

  /**
   * `list` gives nothing for an empty answer, and `empty` is shown for that only once it is final.
   * @param {string} work
   * @param {(data: Data) => Children} list
   * @param {(data: Data) => Children} empty
   */
  function draw(work, list, empty) {
    if (whole.error) return shown(whole, work, list);
    const data = whole.busy ? early.data : whole.data;
    const listed = data && list(data);
    const said = [
      "It goes on if you leave this page.",
      listed && "What is below was found earlier, and may change.",
    ];
    const note = h(
      "div.note.under-way",
      { role: "status" },
      h("span.spinner"),
      h("span", {}, h("strong", {}, work), ` ${said.filter(Boolean).join(" ")}`),
      progress && h("span.quiet", { "aria-live": "off" }, progressText(progress)),
    );
    return [underWay && note, h("div", {}, listed || (data && !underWay && empty(data)))];
  }
  return { final: underWay ? undefined : whole.data, draw };
}
