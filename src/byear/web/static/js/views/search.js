// The first view: press, hum, hear the song.

import { latestOnly, upload } from "../api.js";
import { openDialog } from "../dialog.js";
import { button, h, heading, icon, show } from "../dom.js";
import { bytes, clock, count } from "../format.js";
import { scope } from "../listen/scope.js";
import { Take } from "../listen/take.js";
import { audio } from "../player.js";
import { announce, failure, toast, waiting } from "../states.js";
import { status } from "../status.js";
import { ANSWERS, earlyMatches } from "./answers.js";

const PROMPTS = {
  hum: ["Keep humming", "Any part, in any key. Ten seconds is plenty."],
  identify: ["Listening", "Hold the microphone toward the music."],
};
const FILE_SEARCHES = [
  ["hum", "mic", "Find this tune", "It’s hummed, sung or whistled"],
  ["identify", "waves", "Name this clip", "It’s a piece of a recording"],
  ["similar", "alike", "Find music like it", "Tracks of yours that sound alike"],
  ["timeline", "playlist", "List the tracks in it", "It’s a mix or a broadcast"],
];

// The element outlives a visit, so that the last answer is still there after a look at another view.
const view = h("div.search");
const newSearch = latestOnly();
let take;

export function searchView(signal) {
  if (!view.firstChild) showStart();
  const isListening = () => take && !take.stopped;
  signal.addEventListener("abort", () => isListening() && showStart());
  audio.addEventListener("play", () => isListening() && take.finish(), { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && isListening() && showStart(), { signal });
  return view;
}

/** Ask what to search for with `file`, and do it. */
export function askAbout(file) {
  if (file.size > status.max_upload_bytes) {
    return toast(`That file is ${bytes(file.size)}. The page takes up to ${bytes(status.max_upload_bytes)}.`);
  }
  const choose = (kind) => {
    dialog.close();
    location.hash = "#/";
    const signal = begin();
    showAnswer(kind, upload(kind, file, signal), signal, file.name);
  };
  const choices = FILE_SEARCHES.map(([kind, name, title, hint]) =>
    h(
      "button.press.choice",
      { type: "button", onclick: () => choose(kind) },
      h("span.badge", {}, icon(name)),
      h("span.names", {}, h("strong", {}, title), h("span", {}, hint)),
    ),
  );
  const dialog = openDialog(file.name, ...choices);
  choices[0].focus();
}

/** Drop whatever search is under way. Returns the signal of the next. */
function begin() {
  take?.cancel();
  return newSearch();
}

/** Change screens. Focus was on something that has gone, so it moves to `focus`. */
function change(focus, ...children) {
  show(view, ...children);
  focus?.focus({ preventScroll: true });
}

function showStart() {
  begin();
  const big = (kind, name, title, hint) =>
    h(
      `button.big.${kind}`,
      { type: "button", onclick: () => listen(kind) },
      h("span.disc", {}, icon(name)),
      h("strong", {}, title),
      h("span.quiet", {}, hint),
    );
  const chooser = h("input", {
    type: "file",
    hidden: true,
    onchange: () => {
      askAbout(chooser.files[0]);
      chooser.value = "";
    },
  });
  change(
    view.closest("main"),
    h(
      "div.start",
      {},
      h("h1", {}, "What’s that tune?"),
      h("p.quiet", {}, "Search your own music by ear."),
      h(
        "div.pair",
        {},
        big("hum", "mic", "Hum it", "or sing, or whistle"),
        big("identify", "waves", "Identify", "what’s playing now"),
      ),
      button("upload", "Use a file instead", () => chooser.click()),
      chooser,
    ),
  );
}

async function listen(kind) {
  const signal = begin();
  audio.pause();
  const early = h("div");
  const own = (take = new Take(kind, {
    early: (answer) => show(early, earlyMatches(answer)),
    end: (answer) => showAnswer(kind, answer, signal),
  }));
  const cancel = button(null, "Cancel", showStart);
  change(cancel, h("div.start", {}, waiting("Waiting for the microphone"), cancel));
  try {
    await own.start();
  } catch (error) {
    own.cancel();
    const trouble = failure(error, () => listen(kind), "No microphone");
    trouble.append(button(null, "Back", showStart));
    return signal.aborted || change(view.closest("main"), trouble);
  }
  if (own.stopped) return;

  const time = h("span.time", {}, clock(0));
  const ticker = setInterval(
    () => (own.stopped ? clearInterval(ticker) : show(time, clock(own.seconds))),
    250,
  );
  const done = button("stop", "Done", () => own.finish(), "solid");
  const footer = h("footer", {}, h("span.live", {}, time), cancel, done);
  change(done, heading(...PROMPTS[kind]), h(`section.card.stage.${kind}`, {}, scope(own), footer), early);
  announce("Listening");
}

async function showAnswer(kind, pending, signal, fileName) {
  const again = fileName ? null : () => listen(kind);
  const actions = h(
    "div.actions",
    {},
    again && button(kind === "hum" ? "mic" : "waves", kind === "hum" ? "Hum again" : "Listen again", again),
    button(null, "New search", showStart),
  );
  const slow = setTimeout(() => {
    const searching = waiting(`Searching ${count(status.tracks, "track")}`);
    if (!signal.aborted) change(null, h("div.start", {}, searching, button(null, "Cancel", showStart)));
  }, 150);
  try {
    const { title, subtitle, body, spoken } = ANSWERS[kind](await pending);
    if (signal.aborted) return;
    show(view, heading(title, fileName ?? subtitle, actions), body);
    (view.querySelector(".best .solid") ?? actions.firstChild).focus({ preventScroll: true });
    announce(spoken ?? title);
  } catch (error) {
    if (signal.aborted) return;
    const trouble = failure(error);
    trouble.append(actions);
    change(actions.firstChild, trouble);
  } finally {
    clearTimeout(slow);
  }
}
