// Requests to the service. A read can be cancelled and repeated, but a mutation is sent only once.

/**
 * @typedef {{no_inflight_input: boolean | null, released: boolean | null, devices_unchanged: boolean | null,
 *   app_drained: boolean | null, complete: boolean | null, checks: Record<string, string>, resolution?: string}} Cleanup
 * @typedef {{session: string, desktop: string, access: string, state: string, state_reason: string | null,
 *   generation: number, cleanup: Cleanup | null, recovery_reason?: string, principal?: string, machine?: string}} Session
 * @typedef {{screen: string | null, isolated: boolean}} Grant
 * @typedef {{name: string, registration: string, connected: boolean, quiescent: boolean, level: Grant, ceiling?: Grant}} Machine
 * @typedef {{enabled: boolean, revoked: boolean, sessions: Session[], stopped_clients: number, machines?: Machine[],
 *   warnings?: string[]}} Status
 */

/** The key under which the token is kept in `sessionStorage`. */
const TOKEN_KEY = "handrail-token";
/** How long to wait for a mutation's reply. It is longer than a session's cleanup can take. */
const MUTATION_TIMEOUT_MS = 20_000;

/** The error that is thrown when the service refuses a request. */
export class RefusalError extends Error {
  /** @param {{reason: string, detail?: string, next?: string}} reply */
  constructor({ reason, detail, next }) {
    const message = detail ?? next ?? "";
    super(`${message.charAt(0).toUpperCase()}${message.slice(1)} (${reason})`);
    this.reason = reason;
  }
}

/** Returns this tab's token, or null if it is signed out. */
const storedToken = () => sessionStorage.getItem(TOKEN_KEY);

/** Returns whether this tab has a token. */
export const isSignedIn = () => storedToken() !== null;

/**
 * Stores the token for this tab.
 * @param {string} token
 */
export const storeToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

/** Deletes the token, and dispatches "signed-out" on the window. */
export function signOut() {
  sessionStorage.removeItem(TOKEN_KEY);
  dispatchEvent(new Event("signed-out"));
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
  const reply = await response.json();
  if (reply.reason === "unauthorized" && token === storedToken()) signOut();
  if (typeof reply.reason === "string") throw new RefusalError(reply);
  throw new Error("the reply did not come from the service");
}

/**
 * Sends a GET request to the API, and returns the response.
 * @param {string} path under /api/computer
 * @param {AbortSignal} signal
 */
export const read = (path, signal) => send(`/api/computer${path}`, storedToken(), { signal });

/**
 * Sends a POST request to the API once, and returns the parsed reply.
 * Throws RefusalError if the service refused it. After any other error, it may or may not have run.
 * @param {string} path under /api/computer
 * @param {object} body
 */
export async function mutate(path, body) {
  // The browser itself may resend a request. This unique value lets the service recognise the repeat.
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const response = await send(`/api/computer${path}`, storedToken(), {
    method: "POST",
    headers: { "Content-Type": "application/json", "Handrail-Once": nonce },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(MUTATION_TIMEOUT_MS),
  });
  return response.json();
}

/**
 * Returns the sentence to show for a request that failed.
 * @param {unknown} error
 */
export const describeError = (error) => (error instanceof RefusalError ? error.message : "The service did not answer.");
