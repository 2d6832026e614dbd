// Keeps the library's status fresh, so that tracks appear while `byear add` runs.

import { get } from "./api.js";
import { show } from "./dom.js";
import { count } from "./format.js";
import { sentence } from "./states.js";

const POLL_MS = 2500;

/** Has the fields of /api/status, and fires "change" when the library has. */
export const status = new EventTarget();

export async function watchStatus() {
  const offline = document.getElementById("offline");
  try {
    if (!document.hidden || status.revision === undefined) {
      const before = status.revision;
      Object.assign(status, await get("status"));
      offline.hidden = true;
      show(document.getElementById("size"), count(status.tracks, "track"));
      if (status.revision !== before) status.dispatchEvent(new Event("change"));
    }
  } catch (error) {
    if (offline.hidden) show(offline, sentence(error.message)).hidden = false;
  }
  setTimeout(watchStatus, POLL_MS);
}
