// Makes the calls to the server's API. The token is kept in this origin's local storage and sent in a header,
// because a cookie would also go to every other port of the host, and with the requests that other sites make.

export const token = {
  get: () => localStorage.getItem("token"),
  set: (text) => localStorage.setItem("token", text),
  clear: () => localStorage.removeItem("token"),
};

export class Failure extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export function withQuery(path, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

export async function request(path, parameters, options = {}) {
  const headers = {Authorization: `Bearer ${encodeURIComponent(token.get())}`};
  const response = await fetch(withQuery(`/api/v1${path}`, parameters), {...options, headers}).catch(() => {
    throw new Failure("server_away", "The dashboard's server does not answer.");
  });
  if (response.ok) return response;
  const {error} = await response.json().catch(() => ({}));
  throw new Failure(error?.code ?? "server_away", error?.message ?? `The server answered ${response.status}.`);
}

export const jobPath = (job) => `/jobs/${encodeURIComponent(job)}`;
export const nodePath = (node) => `/nodes/${encodeURIComponent(node)}`;

export async function post(path, parameters, body = {}) {
  return (await request(path, parameters, {method: "POST", body: JSON.stringify(body)})).json();
}
