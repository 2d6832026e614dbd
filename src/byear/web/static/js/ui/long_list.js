// Lists of which only the part in sight is drawn. Their cells are all of one height.

import { useLayoutEffect, useRef, useState } from "../../vendor/hooks.js";
import { clamp, h, rem } from "../dom.js";

const ROW_REM = 4;
const TILE_REM = 9.5;
const CAPTION_REM = 3.25;
const SPARE_LINES = 4;

/** @param {{label: string, total: number, cell: (place: number) => Children}} props */
export const LongList = ({ label, total, cell }) => useSight(false).grid(label, total, cell);

/**
 * The places `from` and `to` which a grid is on the screen, whether it is `drawn` yet, and what draws it.
 * @param {boolean} tiles
 */
export function useSight(tiles) {
  const element = useRef(/** @type {HTMLOListElement | null} */ (null));
  const [sight, setSight] = useState({ columns: 1, height: ROW_REM * rem(), top: 0, lines: 1 });

  function measure() {
    const box = element.current?.getBoundingClientRect();
    if (!box) return;
    const unit = rem();
    const columns = tiles ? Math.max(2, Math.floor(box.width / (TILE_REM * unit))) : 1;
    const height = Math.ceil(tiles ? box.width / columns + CAPTION_REM * unit : ROW_REM * unit);
    const top = Math.max(0, Math.floor(-box.top / height) - SPARE_LINES);
    const now = { columns, height, top, lines: Math.ceil(innerHeight / height) + 2 * SPARE_LINES };
    setSight((before) => (JSON.stringify(before) === JSON.stringify(now) ? before : now));
  }

  useLayoutEffect(measure);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    for (const type of ["scroll", "resize"]) addEventListener(type, measure, options);
    return () => listening.abort();
  }, [tiles]);

  const { columns, height, top, lines } = sight;
  /** @param {string} label @param {number} total @param {(place: number) => Children} cell */
  function grid(label, total, cell) {
    const allLines = Math.ceil(total / columns);
    const first = clamp(top, 0, allLines) * columns;
    const cells = Array.from({ length: clamp(total - first, 0, lines * columns) }, (_, i) => cell(first + i));
    const style = {
      height: `${allLines * height}px`,
      paddingTop: `${(first / columns) * height}px`,
      grid: `auto-flow ${height}px / repeat(${columns}, minmax(0, 1fr))`,
    };
    return h("ol.rows.paged", { ref: element, "aria-label": label, style }, cells);
  }
  return { from: top * columns, to: (top + lines) * columns, drawn: Boolean(element.current), grid };
}
