// The front page. It shows the use over time, the nodes, the jobs that have waited longest, and what needs attention.
import {chartCard} from "./charts.js";
import {fill, h} from "./dom.js";
import {clock, count, counted, day, moment, percent, since, size, sum} from "./format.js";
import {gpusCard} from "./gpus.js";
import {inService, nodeLegend, nodeMap} from "./nodes.js";
import {card, choice, empty, finding, jobLink, nodeLink, reasonOf, table} from "./components.js";

const PERIODS = [["600", "10 min"], ["", "Hour"], ["86400", "Day"], ["604800", "Week"]];
const MAX_SHOWN = 6;

const familyOf = (job) => (job.tasks ? job.job.split("_")[0] : job.job);

const QUEUE_COLUMNS = [
  {title: "Job", cell: (job) => jobLink(familyOf(job))},
  {title: "Name", kind: "name", cell: (job) => [jobLink(familyOf(job), job.name), job.tasks?.PENDING > 1 && h("span.dim", ` × ${count(job.tasks.PENDING)}`)]},
  {title: "User", cell: (job) => job.user},
  {title: "CPUs", kind: "number", cell: (job) => count(job.cpus)},
  {title: "GPUs", kind: "number", cell: (job) => job.gpus || "–"},
  {title: "Waits for", kind: "dim", cell: (job) => reasonOf(job) || "Its turn"},
  {title: "Waited", kind: "number", cell: (job) => since(job.in_line_since)},
];

function useCharts(view) {
  const formatX = (time, exact) => (view.query.period > 86400 ? (exact ? moment : day)(time) : clock(time));
  const make = (title, tone, formatY, label = "Held") => chartCard({title, lines: [{label, tone}], limitLabel: "In all", formatX, formatY, base: formatY === size ? 2 : 10});
  const cards = {cpus: make("CPUs", "cpu", count), memory_bytes: make("Memory", "memory", size), gpus: make("GPUs", "gpu", count)};
  const queue = make("Queue", "queue", count, "Waiting");
  view.every(3000, async () => {
    const use = await view.get("/overview", {period: view.query.period});
    const curveOf = ({series}) => ({xs: series.map((_, i) => use.since + (i + 1) * (use.until - use.since) / series.length), ys: [series]});
    for (const [name, chart] of Object.entries(cards)) {
      const {allocated, total, free} = use[name];
      const format = name === "memory_bytes" ? size : count;
      chart.hidden = name === "gpus" && !total;
      chart.draw({value: percent(allocated, total), note: `held, ${format(free)} free`, ...curveOf(use[name]), limit: total});
    }
    queue.draw({value: count(use.queue.waiting), note: `waiting, ${count(use.queue.running)} running`, ...curveOf(use.queue)});
  });
  return h(".grid.paired", Object.values(cards), queue);
}

function waitingCard(view) {
  const element = card("Waiting longest", empty("Loading…"), h("a.end", {href: "/jobs?state=waiting"}, "All waiting jobs"));
  view.every(2000, async () => {
    const {jobs, in_line: inLine, not_in_line: others} = await view.get("/waiting");
    const more = inLine - sum(jobs.map((job) => job.tasks?.PENDING ?? 1));
    const rest = [more > 0 && `${count(more)} more in line.`, others > 0 && `${count(others)} held, or waiting for something other than a turn.`].filter(Boolean);
    fill(element.body, jobs.length ? table(QUEUE_COLUMNS, jobs, {key: (job) => job.job}) : empty("No job is in line."), rest.length > 0 && h("p.rest", rest.join(" ")));
  });
  return element;
}

// Interleaves the kinds of finding, so that many findings of one kind do not hide the other kinds.
function varied(items) {
  const seen = {};
  return items.map((item) => [seen[item.code] = (seen[item.code] ?? 0) + 1, item]).sort(([a], [b]) => a - b).map(([, item]) => item);
}

function attentionCard(view) {
  const element = card("Needs attention", empty("Looking…"));
  let shown = MAX_SHOWN;
  const showAll = () => {
    shown = Infinity;
    view.refresh();
  };
  const subjectOf = (item) => (item.node ? nodeLink(item.node)
    : [jobLink(item.job, `${item.job} ${item.name}`), h("span.dim", item.user)]);
  view.every(5000, async () => {
    const {items, more_nodes: moreNodes} = await view.get("/attention");
    fill(element.body, items.length ? h("ul.findings", varied(items).slice(0, shown).map((item) =>
      finding({...item, advice: ""}, item.node ? "bad" : "waiting", subjectOf(item)))) : empty("Nothing does."),
    items.length > shown && h("button.more", {onclick: showAll}, `Show ${items.length - shown} more`),
    moreNodes > 0 && h("p.rest", h("a", {href: "/nodes?state=trouble"}, counted(moreNodes, "more node")), " with trouble."));
  });
  return element;
}

export function overviewPage(view) {
  const periods = h(".end");
  const note = h("span.dim");
  const nodes = card("Nodes", empty("Loading…"), note, nodeLegend());
  view.onQuery(() => fill(periods, choice(view, "period", "Period", PERIODS.filter(([seconds]) => seconds <= 86400 * view.shell.me.days))));
  view.every(3000, async () => {
    const {nodes: all} = await view.get("/nodes", {devices: "false"});
    fill(note, `${count(all.filter(inService).length)} of ${count(all.length)} in service`);
    fill(nodes.body, nodeMap(all));
  });
  return {title: "Overview", parts: [h(".row", h("h1", "Overview"), periods), useCharts(view), gpusCard(view),
    h(".split", h(".stack", nodes, waitingCard(view)), attentionCard(view))]};
}
