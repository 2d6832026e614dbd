// One go at the microphone: records, searches with what it has so far, and decides when to stop.

import { upload } from "../api.js";
import { openMicrophone, wavFile } from "./microphone.js";
import { level, pitchOf } from "./pitch.js";

const MAX_SECONDS = { hum: 30, identify: 15 };
const FIRST_SEARCH_SECONDS = 2.5;
const SEARCH_EVERY_SECONDS = 1.5;
const BREATH_SECONDS = 0.3;
const END_OF_HUM_SECONDS = 2.5;
const GIVE_UP_SECONDS = 10;
const SURE_SCORE = 0.75;
const BACKGROUND = 0.15;
const NOTE_FRAMES = 4;
const NOTE_SEMITONES = 3;

export class Take {
  /** The `pitch` and `level` of each block so far, `hopSeconds` apart. */
  frames = [];
  hopSeconds = 0;

  #blocks = [];
  #sampleRate = 16000;
  #suspect;
  #recording = new AbortController();
  #voicedSeconds = 0;
  #voiceLevel = 0;
  #lastSound = 0;
  #search = { seconds: 0, busy: false };

  /** `kind` is "hum" or "identify". `on` has `early(answer)`, and `end(promise of the answer)`. */
  constructor(kind, on) {
    this.kind = kind;
    this.on = on;
    this.maxSeconds = MAX_SECONDS[kind];
  }

  get seconds() {
    return this.frames.length * this.hopSeconds;
  }

  get stopped() {
    return this.#recording.signal.aborted;
  }

  start() {
    return openMicrophone((block, sampleRate) => this.#hear(block, sampleRate), this.#recording.signal);
  }

  cancel() {
    this.#recording.abort();
  }

  finish() {
    if (this.stopped) return;
    this.cancel();
    const heardAll = this.#search.answer && this.#search.seconds >= this.#lastSound;
    this.on.end(heardAll ? this.#search.answer : this.#ask());
  }

  #hear(block, sampleRate) {
    const window = Float32Array.of(...(this.#blocks.at(-1) ?? block), ...block);
    const humming = this.kind === "hum";
    this.#blocks.push(block);
    this.#sampleRate = sampleRate;
    this.hopSeconds = block.length / sampleRate;
    // A fan or a fridge has a pitch too, but is far quieter than the voice has been.
    const loudness = level(block);
    const audible = humming && loudness > BACKGROUND * this.#voiceLevel;
    this.frames.push({ pitch: audible ? pitchOf(window, sampleRate) : 0, level: loudness });
    const recent = this.frames.slice(-NOTE_FRAMES).map((frame) => frame.pitch);
    const isNote = Math.min(...recent) > 0 && Math.max(...recent) - Math.min(...recent) < NOTE_SEMITONES;
    if (isNote) this.#voiceLevel += (loudness - this.#voiceLevel) * 0.01;
    if (isNote || !humming) {
      this.#lastSound = this.seconds;
      this.#voicedSeconds += this.hopSeconds;
    }

    const enough = this.#voicedSeconds >= FIRST_SEARCH_SECONDS;
    const pause = this.seconds - this.#lastSound;
    const patience = enough ? END_OF_HUM_SECONDS : GIVE_UP_SECONDS;
    if (this.seconds >= this.maxSeconds || pause >= patience) return this.finish();
    // Any pause may be the end, so search in each: the answer is then there when the singer looks up.
    const due = pause >= BREATH_SECONDS || this.seconds - this.#search.seconds >= SEARCH_EVERY_SECONDS;
    if (enough && due && !this.#search.busy && this.#lastSound > this.#search.seconds) this.#searchEarly();
  }

  #ask() {
    return upload(this.kind, wavFile(this.#blocks, this.#sampleRate));
  }

  async #searchEarly() {
    const search = (this.#search = { seconds: this.seconds, busy: true, answer: this.#ask() });
    // Too little to go on is no failure yet. Whatever is wrong at the end is shown then.
    const answer = await search.answer.catch(() => null);
    search.busy = false;
    if (!answer || this.stopped) return;
    if (this.kind === "hum") return this.on.early(answer);
    // Each look is another chance of a false match, so a weak one has to come up twice running.
    const [best] = answer.matches;
    if (best && (best.score >= SURE_SCORE || best.id === this.#suspect)) {
      this.cancel();
      this.on.end(search.answer);
    }
    this.#suspect = best?.id;
  }
}
