// Keeps the library's status fresh, and knows whether the server can be reached.

import { get, messageOf } from "./api.js";
import { Store } from "./store.js";

const POLL_MS = 2000;
const PATIENCE_MS = 30_000;

/**
 * `edition` changes whenever lists may have. `settled` does too, but waits for the end of long work.
 * `trouble` says why the server can't be reached.
 */
export const status = new Store({
  library: /** @type {Status | null} */ (null),
  edition: "",
  settled: "",
  trouble: "",
});

/** @type {(() => void)[]} */
const waiters = [];

/** Resolves when the server next answers. @returns {Promise<void>} */
export const nextContact = () => new Promise((resolve) => waiters.push(resolve));

async function poll() {
  const waiting = waiters.length;
  try {
    /** @type {Status} */
    const library = await get("status", {}, AbortSignal.timeout(PATIENCE_MS));
    const edition = JSON.stringify([library.revision, library.left_out]);
    if (status.state.trouble || JSON.stringify(library) !== JSON.stringify(status.state.library)) {
      status.set({
        library,
        edition,
        settled: library.adding || Object.keys(library.comparing).length ? status.state.settled : edition,
        trouble: "",
      });
    }
    for (const resolve of waiters.splice(0, waiting)) resolve();
  } catch (error) {
    status.set({ trouble: messageOf(error) });
  }
}

export async function watchStatus() {
  if (!document.hidden || waiters.length || !status.state.library) await poll();
  setTimeout(watchStatus, POLL_MS);
}
