// Talking to the server. Addresses are relative, so they stay under the page's secret path.

/** The server's reason for not doing something. `code` names its kind. */
export class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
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
  if (!response || response.status === 403) {
    throw new Refusal("The desk has stopped; start it again and open its new address", "STOPPED");
  }
  const answer = await response.json().catch(() => null);
  if (!response.ok || answer === null) {
    const message = answer?.error ?? "The desk has a fault; its terminal says more";
    throw new Refusal(message, answer?.code);
  }
  return answer;
}
