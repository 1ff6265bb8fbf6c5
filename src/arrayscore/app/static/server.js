// Talking to the server. Addresses are relative, so they stay under the page's secret path.

/** The server's reason for not doing something. `code` names its kind, and `options` the remedies. */
export class Refusal extends Error {
  constructor(message, code, options = []) {
    super(message);
    this.code = code;
    this.options = options;
  }
}

export function get(path, query) {
  return request(query ? `${path}?${new URLSearchParams(query)}` : path);
}

export function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

async function request(path, options) {
  const response = await fetch(path, options).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response || (response.status === 403 && !answer)) {
    throw new Refusal("arrayscore has stopped; start it again, and open its new address", "STOPPED");
  }
  if (!response.ok || answer === null) {
    const message = answer?.error ?? "arrayscore has met a fault of its own; please report it";
    throw new Refusal(message, answer?.code, answer?.options);
  }
  return answer;
}
