// The card that shows the end of a job's output as the output grows.
import {fill, h} from "./dom.js";
import {size} from "./format.js";
import {card, choice, isArray, withCode} from "./components.js";

const TAIL_BYTES = 128 * 1024;
const UNREADABLE = ["forbidden", "no_log", "node_unavailable", "busy", "system", "refused", "unsupported"];

// Returns the text that a terminal would show: without colour codes, and with only the last state of a progress bar.
const asShown = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split("\n")
  .map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");

export function logCard(view, path) {
  const screen = h("pre.log", {tabindex: 0, "aria-label": "The job's output", "data-empty": "Reading…"});
  const note = h("span.dim");
  const streams = h(".end");
  const trouble = h("p.trouble", {role: "status", hidden: "hidden"});
  const element = Object.assign(card("Log", [trouble, screen], note, streams), {hidden: true});
  let source = null; // The attempt and stream that are shown, and how far they have been read.

  function show(text) {
    const atEnd = screen.scrollHeight - screen.scrollTop - screen.clientHeight < 40;
    const shown = screen.textContent;
    // Appending, rather than replacing the text, keeps the user's selection.
    if (!text.startsWith(shown)) screen.textContent = text;
    else if (text !== shown) screen.append(text.slice(shown.length));
    if (atEnd) screen.scrollTop = screen.scrollHeight;
  }

  async function read(from) {
    const response = await view.request(`${path}/logs`, {stream: from.stream, offset: from.offset});
    const [next, total] = ["Rota-Next-Offset", "Rota-Log-Size"].map((name) => Number(response.headers.get(name)));
    const bytes = await response.arrayBuffer();
    if (next - bytes.byteLength !== from.offset) from.text = "";
    from.text = (from.text + from.decoder.decode(bytes, {stream: true})).slice(-TAIL_BYTES);
    from.offset = total - next > TAIL_BYTES ? -TAIL_BYTES : next;
    fill(note, total > TAIL_BYTES ? `The end of ${size(total)}` : "");
    screen.dataset.empty = from.hasEnded ? "The job wrote nothing." : "Nothing has been written yet.";
    if (from === source) show(asShown(from.text));
  }

  // What was read before the trouble began stays in view.
  function tell(text) {
    fill(trouble, text && withCode(text));
    trouble.hidden = !text;
    screen.hidden = Boolean(text) && !screen.textContent;
  }

  view.every(1000, async () => source && read(source).then(() => tell(null), (failure) => {
    if (!UNREADABLE.includes(failure.code)) throw failure;
    tell(`The log cannot be read: ${failure.message}.`);
  }));

  element.follow = (job) => {
    element.hidden = !job.has_log || isArray(job) || (!job.start_time && job.attempt === 1);
    element.classList.toggle("leads", !job.end_time && Boolean(job.start_time));
    if (source) source.hasEnded = Boolean(job.end_time);
    const stream = view.query.stream ?? "stdout";
    const key = `${job.attempt} ${job.start_time} ${stream}`;
    fill(streams, job.has_separate_errors && choice(view, "stream", "Stream", [["", "Output"], ["stderr", "Errors"]]));
    if (element.hidden || source?.key === key) return;
    source = {key, stream, offset: -TAIL_BYTES, text: "", decoder: new TextDecoder(), hasEnded: Boolean(job.end_time)};
    view.refresh();
  };
  return element;
}
