// A View lasts while one page is shown. It holds the page's query, and runs the loops that keep the page up to date.
import {request, withQuery} from "./api.js";

// A costly call is repeated less often, so that open tabs cannot keep a controller busy.
const PAUSE_FACTOR = 4;
const SLOW_MS = 8000;

export class View {
  #aborter = new AbortController();
  #sleepers = new Set();
  #failures = new Map();
  #running = new Set();
  #stale = new Set(); // These updates were under way at a refresh, and so run again at once.

  // `shell` comes from app.js. It has report(failure), navigate(address), and `me`, which describes the signed-in user.
  constructor(shell) {
    this.shell = shell;
    this.query = Object.fromEntries(new URLSearchParams(location.search));
  }

  // Returns this page's address with some parameters changed. Unless `offset` is given, the list starts from its top.
  link(changes) {
    return withQuery(location.pathname, {...this.query, offset: null, ...changes});
  }

  request(path, parameters) {
    return request(path, parameters, {signal: this.#aborter.signal});
  }

  async get(path, parameters) {
    return (await this.request(path, parameters)).json();
  }

  async every(pauseMs, update) {
    while (!this.#aborter.signal.aborted) {
      const began = performance.now();
      if (!document.hidden) await this.#attempt(update);
      const minPause = Math.min(PAUSE_FACTOR * (performance.now() - began), 30000);
      if (!this.#stale.delete(update)) await this.#sleep(this.#failures.has(update) ? 1000 : Math.max(pauseMs, minPause));
    }
  }

  refresh() {
    for (const update of this.#running) this.#stale.add(update);
    for (const wake of this.#sleepers) wake();
  }

  onClose(action) {
    this.#aborter.signal.addEventListener("abort", action);
  }

  close() {
    this.#aborter.abort();
    this.refresh();
  }

  async #attempt(update) {
    const slow = setTimeout(() => this.#note(update, {code: "timeout"}), SLOW_MS);
    this.#running.add(update);
    this.#note(update, await update().then(() => null, (failure) => failure));
    this.#running.delete(update);
    clearTimeout(slow);
  }

  #note(update, failure) {
    if (failure) this.#failures.set(update, failure);
    else this.#failures.delete(update);
    if (!this.#aborter.signal.aborted) this.shell.report(this.#failures.values().next().value);
  }

  #sleep(ms) {
    return new Promise((resolve) => {
      const wake = () => {
        this.#sleepers.delete(wake);
        resolve();
      };
      this.#sleepers.add(wake);
      setTimeout(wake, ms);
    });
  }
}
