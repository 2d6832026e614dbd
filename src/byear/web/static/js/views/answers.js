// How each kind of search shows its answer.

import { get } from "../api.js";
import { byline, cover } from "../cover.js";
import { h, icon, iconButton } from "../dom.js";
import { clock, count, dotted } from "../format.js";
import { overlay } from "../overlay.js";
import { list, meter, playOrPause, row, similarList, standFor } from "../rows.js";
import { notice } from "../states.js";

const confidence = (match) => meter(match.score, "Confidence");

function best(match, verdict, ...rest) {
  const play = h(
    "button.pill.solid",
    { type: "button", onclick: () => playOrPause(match, match.start) },
    h("span.if-paused", {}, icon("play"), `Play from ${clock(match.start)}`),
    h("span.if-playing", {}, icon("pause"), "Pause"),
  );
  const about = h(
    "div.about",
    {},
    h("p.verdict", {}, verdict, confidence(match)),
    h("h2", {}, match.title),
    h("p.quiet", {}, dotted(byline(match), match.album)),
  );
  const alike =
    !match.is_midi && h("a.pill.plain", { href: `#/similar/${match.id}` }, icon("alike"), "More like this");
  const actions = h("div.actions", {}, play, alike);
  return standFor(
    match,
    h("article.card.best", { "aria-label": "Best match" }, cover(match), about, actions, ...rest),
  );
}

const sure = (text) => h("span.tag.good", {}, icon("check"), text);

function hummedRow(match, contour) {
  let figure;
  const why = iconButton("contour", `Compare your hum with ${match.title}`, () => {
    figure ??= element.appendChild(overlay(match, contour));
    figure.hidden = why.ariaExpanded === "true";
    why.ariaExpanded = !figure.hidden;
  });
  why.ariaExpanded = false;
  const element = row(match, { aside: confidence(match), actions: [why] });
  return element;
}

const section = (title, rows) => rows.length && h("section", {}, h("h2.label", {}, title), list(title, rows));

export const earlyMatches = ({ matches }) =>
  section(
    "So far",
    matches.slice(0, 3).map((match) => row(match, { aside: confidence(match) })),
  );

const nothing = (title, text) => ({ title: "No match", body: notice("search", title, text) });

function hum({ matches: [first, ...others], contour }) {
  if (!first) return nothing("Nothing fits that tune", "Try humming another part of it, such as the chorus.");
  const verdict = first.convincing ? sure("Strong match") : h("span.tag", {}, "Closest");
  return {
    title: first.convincing ? "Found it" : "Not sure",
    subtitle: first.convincing ? null : "No match is convincing. A longer hum often helps.",
    spoken: `${first.convincing ? "Found" : "Not sure. The closest is"} ${first.title}, ${byline(first)}`,
    body: [
      best(first, verdict, overlay(first, contour)),
      section(
        "Other candidates",
        others.map((match) => hummedRow(match, contour)),
      ),
    ],
  };
}

/** A few tracks that sound like `track`, once they come. They are an extra, so a failure shows nothing. */
function neighbours(track) {
  const element = h("section");
  const fill = ({ matches }) =>
    matches.length && element.append(h("h2.label", {}, "Sounds like"), similarList(matches));
  get(`tracks/${track.id}/similar`, { top: 5 }).then(fill, () => element.remove());
  return element;
}

function identify({ matches: [first, ...others] }) {
  if (!first) {
    return nothing(
      "That isn’t in your library",
      "Or it was too faint. Move closer to the music, and try again.",
    );
  }
  return {
    title: "Found it",
    spoken: `Found ${first.title}, ${byline(first)}`,
    body: [
      best(first, sure("Same recording")),
      section(
        "Also in",
        others.map((match) => row(match, { aside: confidence(match) })),
      ),
      neighbours(first),
    ],
  };
}

function similar({ matches }) {
  if (!matches.length) return nothing("No recordings to compare", "MIDI files have no sound of their own.");
  return { title: "Music like this", body: similarList(matches) };
}

function timeline({ stretches }) {
  if (!stretches.length)
    return nothing("No track of yours is in it", "Only the same recordings are recognised.");
  const rows = stretches.map(({ track, begin, end, start }) =>
    row(track, { start, aside: h("span.time", {}, `${clock(begin)} – ${clock(end)}`) }),
  );
  return { title: `${count(rows.length, "track")} heard`, body: list("Tracks heard", rows) };
}

/** For each kind of search, from the server's answer to `{title, subtitle, spoken, body}`. */
export const ANSWERS = { hum, identify, similar, timeline };
