// The front page. It shows the use over time, the nodes, the jobs that have waited longest, and what needs attention.
import {chartCard} from "./charts.js";
import {fill, h} from "./dom.js";
import {clock, count, moment, percent, since, size} from "./format.js";
import {inService, nodeLegend, nodeMap} from "./nodes.js";
import {card, choice, empty, finding, jobLink, reasonOf, table} from "./components.js";

const PERIODS = [["600", "10 min"], ["", "Hour"], ["86400", "Day"], ["604800", "Week"]];
const MAX_SHOWN = 6;

const QUEUE_COLUMNS = [
  {title: "Job", cell: (job) => jobLink(job.job)},
  {title: "Name", kind: "name", cell: (job) => [jobLink(job.job, job.name), job.tasks && h("span.dim", ` × ${count(job.tasks.PENDING ?? 0)}`)]},
  {title: "User", kind: "optional", cell: (job) => job.user},
  {title: "CPUs", kind: "number.optional", cell: (job) => count(job.cpus)},
  {title: "GPUs", kind: "number.optional", cell: (job) => job.gpus || "–"},
  {title: "Waits for", kind: "dim", cell: (job) => reasonOf(job) || "Its turn"},
  {title: "Waited", kind: "number", cell: (job) => since(job.submit_time)},
];

function useCharts(view) {
  const formatX = (time) => (view.query.period > 86400 ? moment(time).split(",")[0] : clock(time));
  const make = (title, tone, formatY, label = "Allocated") => chartCard(view, {title, tone, label, limitLabel: "In all", formatX, formatY});
  const cards = {cpus: make("CPUs", "cpu", count), memory_bytes: make("Memory", "memory", size), gpus: make("GPUs", "gpu", count)};
  const queue = make("Queue", "queue", count, "Waiting");
  view.every(3000, async () => {
    const use = await view.get("/overview", {period: view.query.period});
    const pointsOf = ({series}) => series.map((y, i) => ({x: use.since + (i + 1) * (use.until - use.since) / series.length, y}));
    for (const [name, chart] of Object.entries(cards)) {
      const {allocated, total} = use[name];
      const format = name === "memory_bytes" ? size : count;
      chart.hidden = name === "gpus" && !total;
      chart.draw({value: percent(allocated, total), note: `${format(allocated)} of ${format(total)} held`, points: pointsOf(use[name]), limit: total});
    }
    queue.draw({value: count(use.queue.waiting), note: `waiting, ${count(use.queue.running)} running`, points: pointsOf(use.queue)});
  });
  return h(".grid", Object.values(cards), queue);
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
  const subjectOf = (item) => (item.node ? h("a", {href: `/nodes?q=${encodeURIComponent(item.node)}`}, item.node)
    : [jobLink(item.job, `${item.job} ${item.name}`), h("span.dim", item.user)]);
  view.every(5000, async () => {
    const {items} = await view.get("/attention");
    fill(element.body, items.length ? h("ul.findings", varied(items).slice(0, shown).map((item) =>
      finding({...item, advice: ""}, item.node ? "bad" : "waiting", subjectOf(item)))) : empty("Nothing does."),
    items.length > shown && h("button.more", {onclick: showAll}, `Show all ${items.length}`));
  });
  return element;
}

export function overviewPage(view) {
  const periods = h(".end");
  const note = h("span.dim");
  const nodes = card("Nodes", empty("Loading…"), note, nodeLegend());
  const queue = card("Waiting longest", empty("Loading…"), h("a.end", {href: "/jobs?state=waiting"}, "All waiting jobs"));
  view.onQuery = () => fill(periods, choice(view, "period", "Period", PERIODS.filter(([seconds]) => seconds <= 86400 * view.shell.me.days)));
  view.onQuery();
  view.every(3000, async () => {
    const {nodes: all} = await view.get("/nodes");
    fill(note, `${count(all.filter(inService).length)} of ${count(all.length)} in service`);
    fill(nodes.body, nodeMap(all));
  });
  view.every(2000, async () => {
    const {jobs} = await view.get("/jobs", {state: "PENDING", order: "asc", limit: MAX_SHOWN});
    fill(queue.body, jobs.length ? table(QUEUE_COLUMNS, jobs, {key: (job) => job.job}) : empty("No job waits."));
  });
  return {title: "Overview", parts: [h(".row", h("h1", "Overview"), periods), useCharts(view),
    h(".split", h(".stack", nodes, queue), attentionCard(view))]};
}
