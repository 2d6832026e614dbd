// Panning and zooming of a square from 0 to 1, by mouse, touch and keys.

const MAX_ZOOM = 200;
const MARGIN = 44;
const TAP_PIXELS = 6;
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export class Camera {
  x = 0.5;
  y = 0.5;
  zoom = 1;

  /** `on` has `move()`, and `tap(x, y)` and `hover(x, y)` in the element's pixels. */
  constructor(element, on) {
    this.element = element;
    this.on = on;
    this.#watchPointers();
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    });
    element.addEventListener("keydown", (event) => {
      if (ARROWS[event.key]) this.#pan(...ARROWS[event.key]);
      else if ("+=-".includes(event.key)) this.zoomBy(event.key === "-" ? 1 / 1.5 : 1.5);
      else if (event.key === "Enter") on.tap(element.clientWidth / 2, element.clientHeight / 2, Infinity);
      else return;
      event.preventDefault();
    });
  }

  /** A function from a point of the square to the element's pixels. */
  projection() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const [across, down] = this.#scale();
    return ({ x, y }) => [width / 2 + (x - this.x) * across, height / 2 + (y - this.y) * down];
  }

  zoomBy(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, 1, MAX_ZOOM);
    const slip = 1 - this.zoom / before;
    this.#pan((x - this.element.clientWidth / 2) * slip, (y - this.element.clientHeight / 2) * slip);
  }

  reset() {
    [this.x, this.y, this.zoom] = [0.5, 0.5, 1];
    this.on.move();
  }

  #scale() {
    return [this.element.clientWidth, this.element.clientHeight].map(
      (size) => (size - 2 * MARGIN) * this.zoom,
    );
  }

  #pan(dx, dy) {
    const [across, down] = this.#scale();
    this.x = clamp(this.x - dx / across, 0, 1);
    this.y = clamp(this.y - dy / down, 0, 1);
    this.on.move();
  }

  #watchPointers() {
    const held = new Map();
    let travelled = 0;
    const listen = (type, handler) =>
      this.element.addEventListener(type, (event) => handler(event.pointerId, event.offsetX, event.offsetY));

    listen("pointerdown", (id, x, y) => {
      this.element.setPointerCapture(id);
      travelled = held.size ? Infinity : 0;
      held.set(id, [x, y]);
    });
    listen("pointermove", (id, x, y) => {
      if (!held.has(id)) return this.on.hover(x, y);
      const [fromX, fromY] = held.get(id);
      const other = [...held].find(([otherId]) => otherId !== id)?.[1];
      held.set(id, [x, y]);
      travelled += Math.hypot(x - fromX, y - fromY);
      if (!other) return this.#pan(x - fromX, y - fromY);
      const apart = (px, py) => Math.max(1, Math.hypot(px - other[0], py - other[1]));
      this.zoomBy(apart(x, y) / apart(fromX, fromY), ...other);
    });
    listen("pointerup", (id, x, y) => held.delete(id) && travelled < TAP_PIXELS && this.on.tap(x, y));
    listen("pointercancel", (id) => held.delete(id));
  }
}
