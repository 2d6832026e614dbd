// The user's contour drawn over the song's, to show why they matched.

import { post } from "./api.js";
import { h, svg } from "./dom.js";
import { clock } from "./format.js";
import { audio, current } from "./player.js";
import { load } from "./states.js";

const [WIDTH, HEIGHT] = [1000, 200];
const LEAP = 7.5;

export function overlay(match, contour) {
  const figure = h("figure.overlay");
  load(figure, "Lining up the tunes", async () =>
    draw(match, await post(`tracks/${match.id}/alignment`, contour)),
  );
  return figure;
}

function draw(match, { seconds, track_pitch: song, query_pitch: hummed }) {
  const [first, last] = [seconds[0], seconds.at(-1)];
  const pitches = [...song, ...hummed].filter(Boolean);
  const [low, high] = [Math.min(...pitches) - 1.5, Math.max(...pitches) + 1.5];
  const x = (second) => (WIDTH * (second - first)) / (last - first);
  const y = (pitch) => (HEIGHT * (high - pitch)) / (high - low);
  const line = (name, values) => {
    const moves = values.map((pitch, i) => {
      const joined = values[i - 1] && Math.abs(pitch - values[i - 1]) < LEAP;
      return pitch ? `${joined ? "L" : "M"}${x(seconds[i]).toFixed(1)} ${y(pitch).toFixed(1)}h0` : "";
    });
    return svg("path", { class: name, d: moves.join("") });
  };

  const playhead = svg("path", { class: "playhead", d: `M0 0v${HEIGHT}`, visibility: "hidden" });
  const follow = () => {
    const here = current()?.id === match.id && audio.currentTime >= first && audio.currentTime <= last;
    playhead.setAttribute("visibility", here ? "visible" : "hidden");
    playhead.setAttribute("transform", `translate(${x(audio.currentTime)})`);
  };
  followers.set(playhead, follow);

  const label = `Your hum drawn over the tune of ${match.title}, from ${clock(first)} to ${clock(last)}`;
  const box = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  };
  return [
    svg("svg", box, line("song", song), line("hummed", hummed), playhead),
    h(
      "figcaption",
      {},
      h("span.time", {}, clock(first)),
      h("span.key.song", {}, "The song"),
      h("span.key.hummed", {}, "You, in its key and tempo"),
      h("span.time", {}, clock(last)),
    ),
  ];
}

const followers = new WeakMap();
let frame;

function movePlayheads() {
  cancelAnimationFrame(frame);
  const playheads = document.querySelectorAll(".playhead");
  for (const playhead of playheads) followers.get(playhead)();
  if (playheads.length && !audio.paused) frame = requestAnimationFrame(movePlayheads);
}

audio.addEventListener("timeupdate", movePlayheads);
