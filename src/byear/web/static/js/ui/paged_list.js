// A list of any length, of which only the part in sight is fetched and drawn.

import { useMemo } from "../../vendor/hooks.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { useRequest } from "../request.js";
import { status } from "../status.js";
import { useStore } from "../store.js";
import { useSight } from "./long_list.js";
import { shown } from "./states.js";

const PAGE = 100;
const PAUSE_MS = 70; // typing, or a flick down the scroll bar, asks only for where it stops

/**
 * `path` answers with its items under that same name, and their `total`. `draw` is given all the items that
 * are at hand and the offset that follows them, and returns the function that draws one.
 * @template Item
 * @param {{
 *   path: string, query: Query, label: string, tiles?: boolean, empty: Children, onTotal?: (total: number) =>
 *   void,
 *   draw: (items: Item[], end: number) => (item: Item) => Children,
 * }} props
 */
export function PagedList({ path, query, label, tiles = false, empty, onTotal, draw }) {
  const sight = useSight(tiles);
  const [firstPage, lastPage] = [sight.from, sight.to].map((place) => Math.floor(place / PAGE));
  const { edition } = useStore(status);
  const pages = useMemo(() => new Map(), [path, JSON.stringify(query), edition]);

  /** @param {number} number @param {AbortSignal} signal */
  async function page(number, signal) {
    if (!pages.has(number)) {
      if (sight.drawn) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      pages.set(number, await get(path, { ...query, offset: number * PAGE, limit: PAGE }, signal));
    }
    return pages.get(number);
  }

  const request = useRequest(
    async (signal) => {
      const numbers = Array.from({ length: lastPage - firstPage + 1 }, (_, i) => firstPage + i);
      const answers = await Promise.all(numbers.map((number) => page(number, signal)));
      onTotal?.(answers[0].total);
      const items = /** @type {Item[]} */ (answers.flatMap((answer) => answer[path]));
      return { items, from: firstPage * PAGE, end: (lastPage + 1) * PAGE, total: answers[0].total };
    },
    [path, query, firstPage, lastPage],
    { eager: true },
  );

  return shown({ ...request, busy: false }, "Loading", ({ items, from, end, total }) => {
    if (!total) return empty;
    const drawOne = draw(items, end);
    return sight.grid(label, total, (place) => {
      const item = items[place - from];
      return item ? drawOne(item) : h("li.awaited", { key: `awaited ${place}`, "aria-hidden": true });
    });
  });
}
