// The live picture of a take: the voice's pitch for a hum, the loudness for a clip.

import { h, paint, token } from "../dom.js";

const NOTES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
const PIXELS_PER_SECOND = { hum: 80, identify: 240 };
const LEAP = 4;

export function scope(take) {
  const label = take.kind === "hum" ? "Your pitch, live" : "The sound's level, live";
  const canvas = h("canvas.scope", { role: "img", "aria-label": label });
  const range = { centre: 0, span: 14 };
  let drawn = -1;

  function draw() {
    if (take.stopped) return;
    requestAnimationFrame(draw);
    if (drawn === take.frames.length) return;
    drawn = take.frames.length;
    const surface = paint(canvas);
    const step = PIXELS_PER_SECOND[take.kind] * take.hopSeconds;
    const frames = take.frames.slice(-Math.floor((surface.width - 72) / step));
    surface.pen.lineCap = surface.pen.lineJoin = "round";
    if (take.kind === "hum") drawPitch(surface, frames, step, range);
    else drawLevel(surface, frames, step);
  }

  requestAnimationFrame(draw);
  return canvas;
}

function drawPitch({ pen, width, height }, frames, step, range) {
  const sorted = frames
    .map((frame) => frame.pitch)
    .filter(Boolean)
    .sort((a, b) => a - b);
  if (sorted.length > 3) {
    const [low, high] = [0.04, 0.96].map((share) => sorted[Math.floor(share * sorted.length)]);
    range.centre += ((low + high) / 2 - range.centre) * (range.centre ? 0.08 : 1);
    range.span += (Math.max(14, high - low + 6) - range.span) * 0.08;
  }
  const x = (i) => 20 + i * step;
  const y = (pitch) => height * (0.5 - (pitch - range.centre) / range.span);

  pen.fillStyle = token("line");
  for (let pitch = 2 * Math.ceil((range.centre - range.span / 2) / 2); y(pitch) > 0; pitch += 2) {
    pen.fillRect(0, Math.round(y(pitch)), width, 1);
  }

  pen.strokeStyle = pen.fillStyle = token("hum");
  pen.lineWidth = 5;
  pen.beginPath();
  frames.forEach(({ pitch }, i) => {
    const joined = pitch && Math.abs(pitch - frames[i - 1]?.pitch) < LEAP;
    pen[joined ? "lineTo" : "moveTo"](x(i), y(pitch));
  });
  pen.stroke();

  const now = frames.at(-1);
  if (!now?.pitch) return;
  const head = [x(frames.length - 1), y(now.pitch)];
  for (const [radius, alpha] of [
    [10 + 30 * Math.sqrt(now.level), 0.2],
    [7, 1],
  ]) {
    pen.globalAlpha = alpha;
    pen.beginPath();
    pen.arc(...head, radius, 0, 2 * Math.PI);
    pen.fill();
  }
  pen.font = `600 14px ${token("font")}`;
  pen.fillText(NOTES[Math.round(now.pitch) % 12], head[0] + 26, head[1] + 5);
}

function drawLevel({ pen, height }, frames, step) {
  const loudest = Math.max(0.02, ...frames.map((frame) => frame.level));
  pen.strokeStyle = token("identify");
  pen.lineWidth = step * 0.6;
  pen.beginPath();
  frames.forEach((frame, i) => {
    const reach = 1 + (0.36 * height * frame.level) / loudest;
    pen.moveTo(20 + i * step, height / 2 - reach);
    pen.lineTo(20 + i * step, height / 2 + reach);
  });
  pen.stroke();
}
