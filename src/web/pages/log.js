// The card that shows the end of a job's output as the output grows.
import {fill, h} from "./dom.js";
import {size} from "./format.js";
import {card, choice} from "./components.js";

const TAIL_BYTES = 128 * 1024;

// Returns the text that a terminal would show: without colour codes, and with only the last state of a progress bar.
const asShown = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split("\n")
  .map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");

export function logCard(view, path) {
  const screen = h("pre.log", {tabindex: 0, "aria-label": "The job's output", "data-empty": "Nothing has been written yet."});
  const note = h("span.dim");
  const streams = h(".end");
  const element = Object.assign(card("Log", screen, note, streams), {hidden: true});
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
    if (from === source) show(asShown(from.text));
  }

  view.every(1000, async () => source && read(source).catch((failure) => {
    if (!["forbidden", "node_unavailable", "system", "invalid"].includes(failure.code)) throw failure;
    screen.dataset.empty = `It cannot be read: ${failure.message}`;
  }));

  element.follow = (job) => {
    element.hidden = !job.has_log || Boolean(job.tasks) || (!job.start_time && job.attempt === 1);
    const stream = view.query.stream ?? "stdout";
    const key = `${job.attempt} ${job.start_time} ${stream}`;
    fill(streams, job.has_separate_errors && choice(view, "stream", "Stream", [["", "Output"], ["stderr", "Errors"]]));
    if (element.hidden || source?.key === key) return;
    source = {key, stream, offset: -TAIL_BYTES, text: "", decoder: new TextDecoder()};
    view.refresh();
  };
  return element;
}
