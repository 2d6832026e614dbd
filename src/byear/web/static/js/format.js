// Numbers and tracks as people read them.

/** @type {Record<string, string>} */
const CODECS = { opus: "Opus", vorbis: "Vorbis", wavpack: "WavPack" };

/**
 * To the nearest second.
 * @param {number} seconds
 */
export function clock(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (/** @type {number} */ n) => String(n).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** @param {number} n @param {string} noun */
export const count = (n, noun, plural = `${noun}s`) => `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

/** @param {number} seconds */
function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes ? `${minutes} min` : `${Math.round(seconds)} s`;
}

/** @param {number} n */
export function bytes(n) {
  if (n >= 1e9) return `${+(n / 1e9).toFixed(1)} GB`;
  return n >= 1e6 ? `${+(n / 1e6).toFixed(1)} MB` : `${Math.round(n / 1e3)} kB`;
}

/** @param {unknown[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {Progress} progress */
export const progressText = ({ task, done, total, seconds_left }) =>
  dotted(
    task,
    total > 1 && `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`,
    seconds_left && `about ${duration(seconds_left)} left`,
  );

/** @param {Track[]} tracks */
export const extent = (tracks) =>
  dotted(count(tracks.length, "track"), duration(tracks.reduce((sum, track) => sum + track.seconds, 0)));

/** @param {Track} track */
export const byline = (track) => track.artist || (track.is_midi ? "MIDI file" : "Unknown artist");

/**
 * "FLAC", or "MP3 128 kb/s".
 * @param {Track} track
 */
export function encoding({ codec, lossless, bit_rate }) {
  const name = CODECS[codec] ?? codec.replace(/^(pcm|wma|dsd).*/, "$1").toUpperCase();
  return lossless || !bit_rate ? name : `${name} ${Math.round(bit_rate / 1000)} kb/s`;
}

/**
 * What tells a file from its copies: its encoding, folder and name.
 * @param {Track} track
 */
export const whichFile = (track) => dotted(encoding(track), track.path.split(/[/\\]/).slice(-2).join("/"));

/** @param {Track} track */
export const tempoAndKey = (track) => dotted(track.bpm && `${Math.round(track.bpm)} bpm`, track.musical_key);

/**
 * How a query differs from the track: "4% faster · 1 semitone higher".
 * @param {Changed} match
 */
export function change({ tempo, semitones }) {
  const percent = Math.round(1000 * ((tempo ?? 1) - 1)) / 10;
  const shift = Math.round(10 * (semitones ?? 0)) / 10;
  return dotted(
    percent && `${Math.abs(percent)}% ${percent > 0 ? "faster" : "slower"}`,
    shift && `${count(Math.abs(shift), "semitone")} ${shift > 0 ? "higher" : "lower"}`,
  );
}

/** @param {Changed} match */
export const heardAs = (match) => change(match) && `heard ${change(match)}`;
