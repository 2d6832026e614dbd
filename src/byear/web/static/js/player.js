// The one audio element, its queue, and the bar that controls them.

import { byline, cover } from "./cover.js";
import { h, icon, iconButton, show } from "./dom.js";
import { clock } from "./format.js";
import { toast } from "./states.js";

export const audio = h("audio");

const bar = document.getElementById("player");
let queue = [];
let place = -1;
let converted = false;

export const current = () => queue[place];

/** Play `track` from `start` seconds, and then whatever follows it in `tracks`. */
export function play(track, start = 0, tracks = [track]) {
  [queue, place] = [[...tracks], tracks.indexOf(track)];
  open(track, start, track.is_midi);
  bar.hidden = false;
  show(about, cover(track), h("span.names", {}, h("strong", {}, track.title), h("span", {}, byline(track))));
  position.max = track.seconds;
  showPosition(start);
  show(total, clock(track.seconds));
  alike.href = `#/similar/${track.id}`;
  alike.hidden = track.is_midi;
  next.disabled = place === queue.length - 1;
  const artwork = [{ src: `api/tracks/${track.id}/cover` }];
  navigator.mediaSession.metadata = new MediaMetadata({
    title: track.title,
    artist: track.artist ?? "",
    artwork,
  });
}

export const toggle = () => (audio.paused ? resume() : audio.pause());

export const isPlaying = (id) => current()?.id === id && !audio.paused;

function open(track, start, asWav) {
  converted = asWav;
  audio.src = `api/tracks/${track.id}/${asWav ? "wav" : "audio"}#t=${start}`;
  resume();
}

// A refusal shows as a paused player, and a file that fails goes to the "error" listener.
const resume = () => audio.play().catch(refresh);

function step(by) {
  if (by < 0 && (place === 0 || audio.currentTime > 3)) audio.currentTime = 0;
  else if (queue[place + by]) play(queue[place + by], 0, queue);
}

function refresh() {
  const label = audio.paused ? "Play" : "Pause";
  show(main, icon(label.toLowerCase()));
  main.ariaLabel = main.title = label;
  markPlaying();
}

/** Mark whatever on the page stands for the track that is playing. */
export function markPlaying() {
  for (const row of document.querySelectorAll("[data-track]")) {
    row.classList.toggle("playing", isPlaying(Number(row.dataset.track)));
  }
}

function showPosition(seconds) {
  position.value = seconds;
  position.ariaValueText = elapsed.textContent = clock(seconds);
  position.style.setProperty("--done", `${(100 * seconds) / position.max}%`);
}

let dragging = false;
const about = h("div.about");
const elapsed = h("span.time");
const total = h("span.time");
const position = h("input", {
  type: "range",
  step: "any",
  "aria-label": "Position",
  oninput: () => {
    dragging = true;
    showPosition(position.valueAsNumber);
  },
  onchange: () => {
    dragging = false;
    audio.currentTime = position.valueAsNumber;
  },
});
const main = iconButton("play", "Play", toggle);
const next = iconButton("next", "Next", () => step(1));
const alike = h("a.round", { "aria-label": "More like this", title: "More like this" }, icon("alike"));
main.classList.add("solid");

show(
  bar,
  about,
  h(
    "div.buttons",
    {},
    iconButton("previous", "Previous", () => step(-1)),
    main,
    next,
  ),
  h("div.position", {}, elapsed, position, total),
  alike,
  audio,
);

for (const type of ["play", "pause", "emptied"]) audio.addEventListener(type, refresh);
audio.addEventListener("timeupdate", () => dragging || showPosition(audio.currentTime));
audio.addEventListener("ended", () => step(1));
audio.addEventListener("error", () => {
  // The browser alone knows which formats it plays: where it fails, the server converts.
  const start = audio.currentTime || Number(audio.src.split("#t=")[1]);
  if (!converted) return open(current(), start, true);
  audio.pause();
  toast(`“${current().title}” can't be played. Its file may have moved, or its disk may be away.`);
});
navigator.mediaSession.setActionHandler("previoustrack", () => step(-1));
navigator.mediaSession.setActionHandler("nexttrack", () => step(1));
