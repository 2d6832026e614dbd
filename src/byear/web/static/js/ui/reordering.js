// Moving a row by its handle: by dragging with a mouse or a finger, or by the arrow keys.

import { useLayoutEffect, useRef, useState } from "../../vendor/hooks.js";
import { clamp } from "../dom.js";
import { iconButton } from "./controls.js";
import { announce } from "./messages.js";

const EDGE_PIXELS = 48;
const EDGE_SCROLL_PIXELS = 10;
/** @type {Record<string, number>} */
const ARROWS = { ArrowUp: -1, ArrowDown: 1 };

/** @template Item @param {Item[]} items @param {number} from @param {number} to */
const moved = (items, from, to) => items.toSpliced(from, 1).toSpliced(to, 0, items[from]);

/**
 * Gives `items` as they lie during a drag, and each row's handle.
 * @template Item
 * @param {Item[]} items
 * @param {(order: Item[]) => void} onOrder
 */
export function useReordering(items, onOrder) {
  const [drag, setDrag] = useState(/** @type {{from: number, to: number} | null} */ (null));
  const held = useRef(/** @type {HTMLElement | null} */ (null));
  // A row loses the focus as it is moved.
  useLayoutEffect(() => {
    held.current?.focus();
    held.current = null;
  }, [items]);

  /** @param {number} from @param {number} to */
  function commit(from, to) {
    if (from === to) return;
    onOrder(moved(items, from, to));
    announce(`Moved to place ${to + 1} of ${items.length}`);
  }

  /** @param {number} from @param {PointerEvent} down */
  function follow(from, down) {
    const row = /** @type {HTMLElement} */ (down.target).closest("li");
    const [list, scroller] = [row?.parentElement, row?.closest("main")];
    if (down.button || !row || !list || !scroller) return;
    const height = row.offsetHeight; // in a long list, the row may be out of the page for a moment
    let [y, to] = [down.clientY, from];
    const dragging = new AbortController();
    const { signal } = dragging;
    const place = () => {
      to = clamp(Math.floor((y - list.getBoundingClientRect().top) / height), 0, items.length - 1);
      setDrag((before) => (before?.to === to ? before : { from, to }));
    };
    requestAnimationFrame(function scrollAtEdges() {
      if (signal.aborted) return;
      const { top, bottom } = scroller.getBoundingClientRect();
      scroller.scrollTop +=
        EDGE_SCROLL_PIXELS * (Number(y > bottom - EDGE_PIXELS) - Number(y < top + EDGE_PIXELS));
      place();
      requestAnimationFrame(scrollAtEdges);
    });
    /** @param {PointerEvent} event */
    const onPointer = ({ type, clientY }) => {
      y = clientY;
      place();
      if (type === "pointermove") return;
      dragging.abort();
      setDrag(null);
      if (type === "pointerup") commit(from, to);
    };
    for (const type of /** @type {const} */ (["pointermove", "pointerup", "pointercancel"])) {
      addEventListener(type, onPointer, { signal });
    }
  }

  /** @param {number} from @param {KeyboardEvent} event */
  function step(from, event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    held.current = /** @type {HTMLElement} */ (event.currentTarget);
    commit(from, clamp(from + ARROWS[event.key], 0, items.length - 1));
  }

  /** @param {number} place @param {string} name */
  const handle = (place, name) =>
    iconButton("grip", `Move ${name}, with the up and down arrows`, () => {}, {
      class: "round handle",
      title: "Drag to move",
      onPointerDown: (/** @type {PointerEvent} */ event) => follow(place, event),
      onKeyDown: (/** @type {KeyboardEvent} */ event) => step(place, event),
    });

  return {
    items: drag ? moved(items, drag.from, drag.to) : items,
    handle,
    dragged: drag && items[drag.from],
  };
}
