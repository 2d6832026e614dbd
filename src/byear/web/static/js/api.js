// Calls to the server. A failure is an Error whose message is a sentence for the user.

async function call(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("byear doesn't answer. Check that `byear serve` is still running.");
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The server answered with status ${response.status}.`);
}

export const get = async (path, query = {}, signal) =>
  (await call(`${path}?${new URLSearchParams(query)}`, { signal })).json();

export const upload = async (path, body, signal) =>
  (await call(path, { method: "POST", body, signal })).json();

const send = (path, value, signal) =>
  call(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(value),
    signal,
  });

export const post = async (path, value, signal) => (await send(path, value, signal)).json();

export const postForFile = async (path, value) => (await send(path, value)).blob();

/** Gives a function that returns a new signal, and aborts the one that it returned before. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
