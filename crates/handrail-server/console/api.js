// Requests to the service. A read can be cancelled and repeated, but a mutation is sent only once.

/**
 * @typedef {{no_inflight_input: boolean | null, released: boolean | null, devices_unchanged: boolean | null,
 *   app_drained: boolean | null, complete: boolean | null, checks: Record<string, string>, resolution?: string}} Cleanup
 * @typedef {{session: string, desktop: string, access: string, state: string, state_reason: string | null,
 *   generation: number, cleanup: Cleanup | null, recovery_reason?: string, principal?: string, machine?: string,
 *   started_at?: string, client?: string, app?: string, purpose?: string, taken_over_by?: string}} Session
 * @typedef {{screen: string | null, isolated: boolean}} Grant
 * @typedef {{workers: number, busy: number, free: number, queued: number}} Pool
 * @typedef {{name: string, registration: string, connected: boolean, quiescent: boolean, level: Grant, ceiling?: Grant,
 *   pool?: Pool}} Machine
 * @typedef {{id: string, name: string}} StoppedClient
 * @typedef {{enabled: boolean, revoked: boolean, sessions: Session[], stopped?: StoppedClient[], skipped?: Session[],
 *   machines?: Machine[], warnings?: string[]}} Status
 * @typedef {{name: string, watch: boolean, machines: string[] | null}} Viewer what the signed-in token may do
 */

/** The key under which the token is kept in `sessionStorage`. */
const TOKEN_KEY = "handrail-token";
/** How long to wait for a mutation's reply. It is longer than a session's cleanup can take. */
const MUTATION_TIMEOUT_MS = 20_000;

/** The error that is thrown when the service refuses a request. */
export class RefusalError extends Error {
  /** @param {{reason: string, detail?: string}} reply */
  constructor({ reason, detail }) {
    super(detail ?? "");
    this.reason = reason;
  }
}

/** Returns this tab's token, or null if it is signed out. */
export const storedToken = () => sessionStorage.getItem(TOKEN_KEY);

/**
 * Stores the token for this tab.
 * @param {string} token
 */
export const storeToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

/**
 * Deletes the token, and dispatches "signed-out" on the window.
 * @param {string} explanation why, if the person did not ask for it
 */
export function forgetToken(explanation) {
  sessionStorage.removeItem(TOKEN_KEY);
  dispatchEvent(new CustomEvent("signed-out", { detail: explanation }));
}

/**
 * Returns the error for the reply to a failed request.
 * @param {{reason?: unknown, detail?: string} | null} reply
 */
function errorForReply(reply) {
  if (typeof reply?.reason !== "string") return new Error("the reply did not come from the service");
  return new RefusalError({ ...reply, reason: reply.reason });
}

/**
 * Says why the service no longer takes a token that it once took.
 * @param {string} token
 */
function explainRejection(token) {
  if (!token.startsWith("hrc")) return "Your token has been revoked.";
  return "Your sign-in has ended, because the service was restarted or 12 hours have passed. Run handrail console for a new link.";
}

/**
 * Sends a request with a bearer token, and throws if it fails. Signs out if the stored token is rejected.
 * @param {string} path
 * @param {string | null} token
 * @param {RequestInit & {headers?: Record<string, string>}} request
 */
export async function send(path, token, request) {
  const response = await fetch(path, { ...request, headers: { ...request.headers, Authorization: `Bearer ${token}` } });
  if (response.ok) return response;
  // A session that ended with its agent's token is refused for the same reason, so only these routes decide.
  const isAboutThisToken = path === "/api/computer" || path === "/api/computer/viewer";
  if (response.status === 401 && isAboutThisToken && token && token === storedToken()) forgetToken(explainRejection(token));
  throw errorForReply(await response.json());
}

/**
 * Sends a GET request to the API, and returns the response.
 * @param {string} path under /api/computer
 * @param {AbortSignal} signal
 */
export const read = (path, signal) => send(`/api/computer${path}`, storedToken(), { signal });

/**
 * Sends a GET request to the API, and returns the parsed reply.
 * @param {string} path under /api/computer
 * @param {AbortSignal} signal
 */
export async function readJson(path, signal) {
  const response = await read(path, signal);
  const reply = await response.json();
  signal.throwIfAborted();
  return reply;
}

/** Returns a unique value by which the service recognises a request that the browser itself has sent again. */
const createNonce = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Sends a POST request to the API once, and returns the parsed reply.
 * Throws RefusalError if the service refused it. After any other error, it may or may not have run.
 * @param {string} path under /api/computer
 * @param {object} body
 */
export async function mutate(path, body, timeoutMs = MUTATION_TIMEOUT_MS) {
  const response = await send(`/api/computer${path}`, storedToken(), {
    method: "POST",
    headers: { "Content-Type": "application/json", "Handrail-Once": createNonce() },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  });
  return response.json();
}

/**
 * Sends a file to the API with PUT. It uses XMLHttpRequest, since `fetch` does not report an upload's progress.
 * @param {string} path under /api/computer
 * @param {File} file
 * @param {AbortSignal} signal
 * @param {(bytesSent: number) => void} onProgress
 * @returns {Promise<void>}
 */
export function putFile(path, file, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `/api/computer${path}`);
    request.responseType = "json";
    request.setRequestHeader("Authorization", `Bearer ${storedToken()}`);
    request.setRequestHeader("Handrail-Once", createNonce());
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => (request.status === 200 ? resolve() : reject(errorForReply(request.response)));
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
