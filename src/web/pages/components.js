// The components that several pages share: badges, cards, meters, tables and controls.
import {jobPath} from "./api.js";
import {h} from "./dom.js";
import {count, sum, words} from "./format.js";

export const FAILURES = "FAILED,TIMEOUT,NODE_FAIL,DEADLINE,OUT_OF_MEMORY";
const STATES = {
  COMPLETED: ["Completed", "good"], CANCELLED: ["Cancelled", "neutral"], REQUEUED: ["Requeued", "neutral"],
  PREEMPTED: ["Preempted", "neutral"], FAILED: ["Failed", "bad"], TIMEOUT: ["Out of time", "bad"],
  NODE_FAIL: ["Node lost", "bad"], DEADLINE: ["Past deadline", "bad"], OUT_OF_MEMORY: ["Out of memory", "bad"],
  COMPLETING: ["Ending", "running"], RUNNING: ["Running", "running"], SUSPENDED: ["Suspended", "waiting"],
  PENDING: ["Waiting", "waiting"],
};
// Plain words for those of Slurm's reasons whose names do not read well.
const REASONS = {JobHeldUser: "Its owner's release", JobHeldAdmin: "An operator's release", ReqNodeNotAvail: "Nodes that are not up",
  JobArrayTaskLimit: "Its array's throttle", DependencyNeverSatisfied: "A dependency that failed"};

export const labelAndTone = (job) => (job.state === "PENDING" && job.hold ? ["Held", "neutral"] : STATES[job.state] ?? [job.state, "neutral"]);
export const badge = (text, tone) => h(`span.badge.${tone}`, text);
export const stateBadge = (job) => badge(...labelAndTone(job));
export const jobLink = (job, text = job) => h("a", {href: jobPath(job)}, text);
export const empty = (...text) => h("p.empty", ...text);
export const reasonOf = (job) => job.state === "PENDING" && job.reason
  && (REASONS[job.reason] ?? words(job.reason.replace(/([a-z])([A-Z])/g, "$1_$2")));
export const failedTasks = (job) => sum(FAILURES.split(",").map((state) => job.tasks?.[state] ?? 0));

// A card is hidden while its body is empty.
export function card(title, content, ...extras) {
  const body = h(".body", content);
  return Object.assign(h("section.card", title && h("header.row", h("h2", title), extras), body), {body});
}

// Returns a bar that is divided into `parts`. Each part is [tone, amount].
export function meter(parts, whole) {
  return h(".meter", parts.map(([tone, amount]) => amount > 0 && h(`span.${tone}`, {style: `width: ${100 * amount / whole}%`})));
}

export const gauge = (parts, whole, text) => h(".gauge", meter(parts, whole), h("span.dim", text));

export function progress(job) {
  const total = sum(Object.values(job.tasks));
  const begun = Object.entries(STATES).filter(([state]) => state !== "PENDING")
    .map(([state, [, tone]]) => [tone, job.tasks[state] ?? 0]);
  const ended = sum(begun.filter(([tone]) => tone !== "running" && tone !== "waiting").map(([, amount]) => amount));
  return gauge(begun, total, `${count(ended)} of ${count(total)}`);
}

// Returns links that each set one parameter of the address. Each choice is [value, text], and the default's value is "".
export function choice(view, name, label, choices) {
  return h("nav.choice", {"aria-label": label}, choices.map(([value, text]) =>
    h("a", {href: view.link({[name]: value}), "aria-current": (view.query[name] ?? "") === value && "true"}, text)));
}

// A column is {title, cell(item), kind, sort}. `kind` gives the column's classes, and heading(column) may use `sort`.
export function table(columns, items, {key, heading, rowKind = () => ""} = {}) {
  return h(".scroll", {tabindex: -1}, h("table",
    h("thead", h("tr", columns.map((column) => heading?.(column) ?? h(`th.${column.kind ?? ""}`, column.title)))),
    h("tbody", items.map((item) => h(`tr.${rowKind(item)}`, {"data-key": key?.(item)},
      columns.map((column) => h(`td.${column.kind ?? ""}`, column.cell(item))))))));
}

export function pager(view, {total, offset, next_offset: next}, size) {
  return total > 0 && h(".row.pager", `${count(Math.min(offset + 1, total))}–${count(next ?? total)} of ${count(total)}`,
    offset > 0 && h("a", {href: view.link({offset: Math.max(offset - size, 0)}), "data-key": "previous"}, "Previous"),
    next && h("a", {href: view.link({offset: next}), "data-key": "next"}, "Next"));
}

// Returns a field that sets the parameter `q` of the address as the user types.
export function searchField(view, placeholder) {
  const oninput = (event) => view.shell.navigate(view.link({q: event.target.value}), {replace: true});
  return h("input", {type: "search", value: view.query.q, placeholder, "aria-label": placeholder, oninput});
}

// The text of a finding has its commands between backquotes, and this sets them as code.
const withCode = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? h("code", piece) : piece));

export function finding({code, text, advice, details}, tone, ...subject) {
  return h(`li.${tone}`, h(".row", h("strong", words(code)), subject), h("p", withCode(text)),
    details?.length > 0 && h("pre", details.join("\n")), advice && h("p.dim", withCode(advice)));
}
