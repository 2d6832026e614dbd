// The server's JSON as the page reads it (/openapi.json has every field), and the types that modules share.

type VNode = import("preact").VNode<object>;
type Children = import("preact").ComponentChildren;

/** The values of an address or a request. Empty ones are left out. */
type Query = Record<string, string | number | boolean | number[] | null | undefined>;

interface ViewProps {
  argument: string;
  query: Record<string, string>;
}

interface Requested<Data> {
  data?: Data;
  error?: unknown;
  busy: boolean;
  retry: () => void;
}

/** How a query differs from the track that it matched. */
interface Changed {
  tempo?: number | null;
  semitones?: number | null;
}

interface Track extends Changed {
  id: number;
  path: string;
  title: string;
  artist: string;
  album: string;
  album_id: number | null;
  genre: string;
  year: number | null;
  track_number: number | null;
  disc_number: number | null;
  seconds: number;
  offset: number;
  is_midi: boolean;
  is_span: boolean;
  codec: string;
  bit_rate: number;
  sample_rate: number;
  channels: number;
  lossless: boolean;
  size: number;
  bpm: number | null;
  musical_key: string;
  loudness: number | null;
  styles: string[];
  tags: Record<string, string[]>;
  /** Of a match. */
  score?: number;
  start?: number | null;
  /** Set by the page: its file isn't there, and how often it came earlier in a playlist. */
  gone?: boolean;
  turn?: number;
}

interface Match extends Track {
  score: number;
  start: number | null;
  convincing: boolean | null;
  copy?: boolean | null;
}

interface LeftOut {
  away_folders: string[];
  away: number;
  deleted: number;
  changed: number;
  pending: Record<string, number>;
}

interface Matches {
  matches: Match[];
  left_out: LeftOut;
}

interface Status {
  tracks: number;
  revision: number;
  add_command: string;
  max_upload_bytes: number;
  left_out: LeftOut;
  adding: Progress | null;
  comparing: Record<string, Progress>;
}

interface Progress {
  task: string;
  done: number;
  total: number;
  seconds_left: number | null;
}

interface Choices {
  genres: string[];
  styles: string[];
  keys: { name: string; camelot: string }[];
}

interface Album {
  id: number;
  title: string;
  artist: string;
  year: number | null;
  tracks: number;
  cover: number;
}

interface Artist {
  name: string;
  tracks: number;
  albums: number;
  cover: number;
}

interface Contour {
  pitch: number[];
  hop_seconds: number;
}

interface Alignment {
  seconds: number[];
  track_pitch: number[];
  query_pitch: number[];
}

interface Stretch extends Changed {
  track: Track;
  begin: number;
  end: number;
  start: number;
}

interface Gap {
  begin: number;
  end: number;
}

/** What the user takes a query for; "any" leaves that to the server. */
type Expected = "any" | "hum" | "recording" | "version" | "mix" | "similar";

/** The answer to a search by sound. */
interface Answer {
  kind: Exclude<Expected, "any"> | "nothing";
  left_out: LeftOut;
  matches: Match[];
  contour?: Contour | null;
  stretches?: Stretch[];
  gaps?: Gap[];
  /** Whether listening any longer is pointless. */
  ended?: boolean;
}

/** Second t of a group's best track is second t + `offset` of this one. */
interface Relative {
  track: Track;
  offset: number;
  reason: string;
}

interface Group {
  tracks: Track[];
  reason: string;
  copies: (Relative & { spare: boolean })[];
  near_misses: (Relative & { differences: { start: number; end: number }[] })[];
  excerpts: { track: Track; start: number }[];
}

interface LyricLine {
  text: string;
  start: number | null;
}

interface Point {
  track: Track;
  x: number;
  y: number;
}

interface RadioSeeds {
  seeds?: number[];
  album_id?: number;
  artist_is?: string;
}

/** Where a queue came from, and how it goes on: with the library's `list` from `offset`, or as a `radio`. */
interface Source {
  name: string;
  href?: string;
  list?: Query;
  offset?: number;
  radio?: RadioSeeds;
  skipped?: number[];
}

interface Playing {
  queue?: Track[];
  source?: Source;
}

// The audio thread's globals, which TypeScript's DOM library lacks.
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(
  name: string,
  processor: new (options: AudioWorkletNodeOptions) => AudioWorkletProcessor,
): void;
