// A View lasts while one page is shown. It holds the page's query, and runs the loops that keep the page up to date.
import {Failure, request, withQuery} from "./api.js";

// A costly call is repeated less often, so that open tabs cannot keep a controller busy.
const PAUSE_FACTOR = 4;
const SLOW_MS = 8000;

export class View {
  refreshCount = 0;
  #aborter = new AbortController();
  #sleepers = new Set();
  #failures = new Map();
  #running = new Set();
  #followers = [];
  #stale = new Set(); // These updates were under way at a refresh, and so run again at once.

  // `shell` comes from app.js. It has report(failure), navigate(address), and `me`, which describes the signed-in user.
  constructor(shell) {
    this.shell = shell;
    this.takeQuery();
  }

  // Reads the query from the address, and tells those who follow it.
  takeQuery() {
    this.query = Object.fromEntries(new URLSearchParams(location.search));
    for (const follower of this.#followers) follower();
    this.refresh();
  }

  // Calls `follower` now, and whenever the query changes.
  onQuery(follower) {
    this.#followers.push(follower);
    follower();
  }

  get followsQuery() {
    return this.#followers.length > 0;
  }

  // Returns this page's address with some parameters changed. Unless `offset` is given, the list starts from its top.
  link(changes) {
    return withQuery(location.pathname, {...this.query, offset: null, ...changes});
  }

  request(path, parameters) {
    return request(path, parameters, {signal: this.#aborter.signal});
  }

  // An answer that arrives after the query has changed would not match the address, so it is dropped.
  async get(path, parameters) {
    const {query} = this;
    const answer = await (await this.request(path, parameters)).json();
    if (query !== this.query) throw new Failure("outdated", "");
    return answer;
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
    this.refreshCount++;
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
    this.#note(update, await update().then(() => null, (failure) => (failure.code === "outdated" ? null : failure)));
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
