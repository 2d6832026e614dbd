// The library as a map: a dot a recording, near the ones that it sounds like.

import { get } from "../api.js";
import { Camera } from "../camera.js";
import { byline } from "../cover.js";
import { h, heading, iconButton, paint, token } from "../dom.js";
import { count } from "../format.js";
import { play } from "../player.js";
import { announce, load, notice } from "../states.js";

const COLOURS = ["#f0593c", "#3b82f6", "#12a67d", "#e9a416", "#a25df0", "#ec5fa8", "#13b0c9"];
const OTHER = "#9a939c";
const REACH_PIXELS = 22;
const MOST_TITLES = 300;

export function mapView(signal) {
  const body = h("div.map");
  load(body, "Laying out your music", async () => {
    const { points } = await get("map", {}, signal);
    if (points.length) return chart(spread(points), signal);
    return notice(
      "map",
      "No recordings yet",
      "The map shows recordings; MIDI files have no sound of their own.",
    );
  });
  return h("div.full", {}, heading("Map", "Neighbours sound alike. Press a dot to hear it."), body);
}

/** Opens up crowded stretches of each axis at the cost of empty ones. The order along both is kept. */
function spread(points) {
  for (const axis of ["x", "y"]) {
    points.sort((a, b) => a[axis] - b[axis]);
    points.forEach(
      (point, rank) => (point[axis] = 0.35 * point[axis] + (0.65 * (rank + 0.5)) / points.length),
    );
  }
  // In no order of place, so that the titles, of which only the first few are tried, fall everywhere.
  return points.sort((a, b) => ((a.track.id * 0.618) % 1) - ((b.track.id * 0.618) % 1));
}

/** Colours for the commonest genres, or artists where the tags have few genres. */
function palette(points) {
  const commonest = (field) => {
    const counts = new Map();
    for (const { track } of points) counts.set(track[field], (counts.get(track[field]) ?? 0) + 1);
    return [...counts.keys()].filter(Boolean).sort((a, b) => counts.get(b) - counts.get(a));
  };
  const field = commonest("genre").length > 1 ? "genre" : "artist";
  const colours = new Map(
    commonest(field)
      .slice(0, COLOURS.length)
      .map((name, i) => [name, COLOURS[i]]),
  );
  const colourOf = (track) => colours.get(track[field]) ?? (colours.size ? OTHER : COLOURS[0]);
  const others = points.some(({ track }) => colourOf(track) === OTHER);
  return { colourOf, legend: [...colours, ...(others ? [["Other", OTHER]] : [])] };
}

function chart(points, signal) {
  const label = `Map of ${count(points.length, "recording")}. Arrows move, plus and minus zoom, Enter plays the middle.`;
  const canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": label });
  const { colourOf, legend } = palette(points);
  let chosen, hovered, frame;

  function nearest(x, y, reach = REACH_PIXELS) {
    const project = camera.projection();
    let found;
    for (const point of points) {
      const [px, py] = project(point);
      const distance = Math.hypot(px - x, py - y);
      if (distance < reach) [found, reach] = [point, distance];
    }
    return found;
  }

  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() =>
      draw(canvas, camera, points, colourOf, [hovered, chosen].filter(Boolean)),
    );
  }

  const camera = new Camera(canvas, {
    move: redraw,
    hover(x, y) {
      const before = hovered;
      hovered = nearest(x, y);
      canvas.classList.toggle("over", Boolean(hovered));
      if (hovered !== before) redraw();
    },
    tap(x, y, reach) {
      chosen = nearest(x, y, reach);
      redraw();
      if (!chosen) return;
      // A track's opening seldom sounds like the rest of it.
      play(chosen.track, Math.floor(chosen.track.seconds / 4));
      announce(`${chosen.track.title}, ${byline(chosen.track)}`);
    },
  });

  const resized = new ResizeObserver(redraw);
  resized.observe(canvas);
  signal.addEventListener("abort", () => resized.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal });

  const key = ([name, colour]) => {
    const element = h("li.key", {}, name);
    element.style.setProperty("--key", colour);
    return element;
  };
  const zoom = h(
    "div.zoom",
    {},
    iconButton("plus", "Zoom in", () => camera.zoomBy(1.8)),
    iconButton("minus", "Zoom out", () => camera.zoomBy(1 / 1.8)),
    iconButton("fit", "Show all", () => camera.reset()),
  );
  return [
    h("div.card.sheet", {}, canvas, zoom),
    h("ul.legend", { "aria-label": "Colours" }, legend.map(key)),
  ];
}

function draw(canvas, camera, points, colourOf, marked) {
  const { pen, width, height } = paint(canvas);
  const project = camera.projection();
  const seen = points
    .map((point) => [point, ...project(point)])
    .filter(([, x, y]) => x > -10 && x < width + 10 && y > -10 && y < height + 10);
  const radius = Math.min(9, Math.max(2, 0.11 * Math.sqrt((width * height) / (seen.length + 1))));
  const [ink, paper] = [token("ink"), token("card")];

  function dot(point, x, y, size) {
    pen.fillStyle = colourOf(point.track);
    pen.beginPath();
    pen.arc(x, y, size, 0, 2 * Math.PI);
    pen.fill();
  }

  pen.globalAlpha = 0.85;
  for (const [point, x, y] of seen) dot(point, x, y, radius);
  pen.globalAlpha = 1;

  // Titles go where they hide neither a dot nor another title, so more appear as the map is zoomed.
  const boxes = [];
  pen.font = `500 12px ${token("font")}`;
  pen.textAlign = "center";
  pen.lineJoin = "round";
  function title(point, x, y, always) {
    const letters = [...point.track.title];
    const text = letters.length > 24 ? `${letters.slice(0, 23).join("")}…` : point.track.title;
    const half = pen.measureText(text).width / 2 + 4;
    const [cx, cy] = [Math.min(width - half, Math.max(half, x)), y + radius + 12];
    const hides = ([other, px, py]) =>
      other !== point && Math.abs(px - cx) < half + radius && Math.abs(py - cy) < 7 + radius;
    const crosses = ([bx, by, bhalf]) => Math.abs(bx - cx) < half + bhalf && Math.abs(by - cy) < 16;
    if (!always && (boxes.some(crosses) || seen.some(hides))) return;
    boxes.push([cx, cy, half]);
    [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [paper, always ? ink : token("quiet"), 4];
    pen.strokeText(text, cx, cy + 4);
    pen.fillText(text, cx, cy + 4);
  }

  for (const point of marked) {
    dot(point, ...project(point), radius + 2);
    [pen.strokeStyle, pen.lineWidth] = [ink, 2];
    pen.stroke();
    title(point, ...project(point), true);
  }
  for (const [point, x, y] of seen.slice(0, MOST_TITLES)) title(point, x, y, false);
}
