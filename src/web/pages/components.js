// The components that several pages share: badges, cards, meters, tables and controls.
import {jobPath, nodePath} from "./api.js";
import {h} from "./dom.js";
import {count, moment, sum, words} from "./format.js";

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
  JobArrayTaskLimit: "Its array's throttle", DependencyNeverSatisfied: "A dependency that failed",
  PartitionConfig: "A partition that it no longer fits", Dependency: "A dependency", Priority: "Jobs ahead of it", Resources: "Free resources"};

export const labelAndTone = (job) => (job.state === "PENDING" && job.hold ? ["Held", "neutral"] : STATES[job.state] ?? [job.state, "neutral"]);
export const badge = (text, tone) => h(`span.badge.${tone}`, text);
export const stateBadge = (job) => badge(...labelAndTone(job));
export const jobLink = (job, text = job) => h("a", {href: jobPath(job)}, text);
export const empty = (...text) => h("p.empty", ...text);
export const nodeLink = (node) => h("a", {href: nodePath(node)}, node);
// The member `tasks` of a whole heterogeneous job counts its parts.
export const isArray = (job) => Boolean(job.tasks) && !job.parts;
export const failedTasks = (job) => sum(FAILURES.split(",").map((state) => job.tasks?.[state] ?? 0));

// Says what the job waits for, or what the waiting tasks of an array do.
export function reasonOf(job) {
  if (!(job.state === "PENDING" || job.tasks?.PENDING) || !job.reason) return null;
  if (job.reason === "BeginTime" && job.begin_time) return `Its start at ${moment(job.begin_time)}`;
  return REASONS[job.reason] ?? (/Limit|Max|Grp/.test(job.reason) ? `The limit ${job.reason}` : words(job.reason.replace(/([a-z])([A-Z])/g, "$1_$2")));
}

// Each row is [name, value, kind]. A row without a value is left out.
export const facts = (rows) => h("dl.facts", rows.map(([name, value, kind = ""]) => (value ? h(`.${kind}`, h("dt", name), h("dd", value)) : null)));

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

// Returns the heading of a column that sorts its table. `direction` is set if the table is sorted by this column.
export const sortHeading = (column, href, direction) => h(`th.${column.kind ?? ""}`, {"aria-sort": direction}, h("a", {href}, column.title));

// A column is {title, cell(item), kind, sort}. `kind` gives the column's classes, and heading(column) may use `sort`.
// An item with the member `across` shows only that, in one cell.
// A table that is too wide scrolls sideways under its first column, so every column can be reached.
export function table(columns, items, {key, heading, rowKind = () => "", total} = {}) {
  const row = (item) => h(`tr.${rowKind(item)}`, {"data-key": key?.(item)}, item.across ? h("td", {colspan: columns.length}, item.across)
    : columns.map((column) => h(`td.${column.kind ?? ""}`, column.cell(item))));
  return h(".scroll", h("table",
    h("thead", h("tr", columns.map((column) => heading?.(column) ?? h(`th.${column.kind ?? ""}`, column.title)))),
    h("tbody", items.map(row)), total && h("tfoot", row(total))));
}

export function pager(view, {total, offset, next_offset: next}, size) {
  return total > 0 && h(".row.pager", `${count(Math.min(offset + 1, total))}–${count(next ?? total)} of ${count(total)}`,
    offset > 0 && h("a", {href: view.link({offset: Math.max(offset - size, 0)}), "data-key": "previous"}, "Previous"),
    next && h("a", {href: view.link({offset: next}), "data-key": "next"}, "Next"));
}

// Returns a field that sets the parameter `q` of the address as the user types, and that follows the address.
export function searchField(view, placeholder) {
  const oninput = (event) => view.shell.navigate(view.link({q: event.target.value}), {replace: true});
  const field = h("input", {type: "search", placeholder, "aria-label": placeholder, oninput});
  view.onQuery(() => {
    if (field.value !== (view.query.q ?? "")) field.value = view.query.q ?? "";
  });
  return field;
}

// The text of a finding has its commands between backquotes, and this sets them as code.
export const withCode = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? h("code", piece) : piece));

export function finding({code, text, advice, details}, tone, ...subject) {
  return h(`li.${tone}`, h(".row", h("strong", words(code)), subject), h("p", withCode(text)),
    details?.length > 0 && h("pre", details.join("\n")), advice && h("p.dim", withCode(advice)));
}
