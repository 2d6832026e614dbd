// The recordings that the library has more than once.

import { getFile } from "../api.js";
import { h, saveFile, use } from "../dom.js";
import { bytes, count, dotted } from "../format.js";
import { button, choice, heading } from "../ui/controls.js";
import { CopyGroup } from "../ui/copy_group.js";
import { GrowingList } from "../ui/growing_list.js";
import { complain, openDialog } from "../ui/messages.js";
import { leftOutNote, nothing } from "../ui/states.js";
import { useSurvey } from "../ui/survey.js";

const EARLY_GROUPS = 60;

/** @param {Group[]} groups */
const spareOf = (groups) => groups.flatMap(({ copies }) => copies.filter((copy) => copy.spare));

/**
 * The server looks at the files once more.
 * @param {boolean} nul
 */
const exportPaths = (nul) =>
  getFile("duplicates/spare", { null: nul }).then((file) => saveFile(file, "spare.txt"), complain);

const offerExport = () =>
  openDialog("Export the spare files’ paths", [
    choice("download", "One a line", () => exportPaths(false), "To read, or for a spreadsheet"),
    choice("download", "Each ended by a NUL", () => exportPaths(true), "For xargs -0, whatever the names"),
  ]);

/** @param {Group} group */
const draw = (group) => use(CopyGroup, { key: group.tracks[0].id, group });

export function DuplicatesView() {
  /** @type {ReturnType<typeof useSurvey<{groups: Group[], left_out: LeftOut}>>} */
  const survey = useSurvey("duplicates", {}, EARLY_GROUPS);
  const groups = survey.final?.groups ?? [];
  const spare = spareOf(groups).map((copy) => copy.track);
  const size = spare.reduce((sum, track) => sum + track.size, 0);
  const summary = groups.length
    ? `${dotted(count(groups.length, "recording"), size && `${bytes(size)} in ${count(spare.length, "spare file")}`)}.`
    : "Recordings that you have more than once, whatever their names.";
  return [
    heading(
      "Duplicates",
      `${summary} byear never deletes a file.`,
      spare.length > 0 && button("download", "Export spare paths", offerExport),
    ),
    survey.draw(
      "Checking your files for duplicates.",
      ({ groups, left_out }) =>
        groups.length > 0 && [
          leftOutNote(left_out),
          h("p.quiet.hint", {}, "While one copy plays, press another to hear the same moment in it."),
          use(GrowingList, { items: groups, draw }),
        ],
      ({ left_out }) => nothing(left_out, "check", "No duplicates", "You have each recording only once."),
    ),
  ];
}
