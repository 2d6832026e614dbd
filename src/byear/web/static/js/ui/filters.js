// The filters that narrow a list, a map or a playlist.

import { useState } from "../../vendor/hooks.js";
import { get } from "../api.js";
import { h, use } from "../dom.js";
import { useRequest } from "../request.js";
import { button, select } from "./controls.js";

const NAMES = ["bpm", "key", "year", "style", "genre"];

/**
 * The filters among an address's values.
 * @param {Record<string, string>} values
 */
export const filtersIn = (values) =>
  Object.fromEntries(NAMES.filter((name) => values[name]).map((name) => [name, values[name]]));

/** @param {Record<string, string>} values */
export const isFiltered = (values) => NAMES.some((name) => values[name]);

/** @returns {Choices | undefined} */
export const useChoices = () => useRequest((signal) => get("filters", {}, signal), []).data;

/**
 * The button that unfolds the filters, and the filters.
 * @param {Record<string, string>} values
 * @param {(changes: Query) => void} onChange
 */
export function useFilters(values, onChange) {
  const [open, setOpen] = useState(isFiltered(values));
  const active = Object.keys(filtersIn(values)).length;
  const toggle = button("filter", active ? `Filters (${active})` : "Filters", () => setOpen(!open), {
    "aria-expanded": open,
  });
  return [toggle, open && use(Filters, { values, onChange })];
}

/** @param {{values: Record<string, string>, onChange: (changes: Query) => void}} props */
function Filters({ values, onChange }) {
  const data = useChoices();

  /** @param {string} label @param {Children} control */
  const labelled = (label, control) => h("label", {}, h("span", {}, label), control);

  /** @param {string} name @param {string} label @param {string} placeholder */
  const range = (name, label, placeholder) =>
    labelled(
      label,
      h("input", {
        key: values[name] ?? "",
        placeholder,
        maxLength: 20,
        defaultValue: values[name] ?? "",
        onChange: (event) => onChange({ [name]: event.currentTarget.value.trim() }),
      }),
    );

  /** @param {string} name @param {string} label @param {string[][]} options */
  function oneOf(name, label, options) {
    const value = values[name] ?? "";
    const linked = value && !options.some(([each]) => each === value) ? [[value, value]] : [];
    const all = [["", "Any"], ...linked, ...options];
    return labelled(
      label,
      select(label, value, all, (chosen) => onChange({ [name]: chosen })),
    );
  }

  const plain = (/** @type {string[]} */ words = []) => words.map((word) => [word, word]);
  const keys = (data?.keys ?? []).map(({ name, camelot }) => [camelot, `${name} (${camelot})`]);
  const clear = () => onChange(Object.fromEntries(NAMES.map((name) => [name, null])));
  return h(
    "div.filters",
    { role: "group", "aria-label": "Filters" },
    range("bpm", "Tempo", "e.g. 120-130"),
    oneOf("key", "Key", keys),
    range("year", "Year", "e.g. 1990s"),
    oneOf("style", "Style", plain(data?.styles)),
    oneOf("genre", "Genre", plain(data?.genres)),
    isFiltered(values) && button("close", "Clear", clear),
  );
}
