// The page of one node: its load, its GPUs and who holds them, its jobs, and its history of states.
import {nodePath, post, withQuery} from "./api.js";
import {badge, card, empty, facts, gauge, jobLink, meter, pager, stateBadge, table, withCode} from "./components.js";
import {fill, h} from "./dom.js";
import {count, counted, moment, percent, sentence, size, span, words} from "./format.js";
import {RESOURCES, nodeBadge} from "./nodes.js";
import {ask, attempt, notify} from "./prompts.js";

const CHANGES_PER_PAGE = 10;
const HEALTH = {in_service: ["Healthy", "good"], occupied: ["Occupied", "waiting"], drained: ["Drained", "waiting"],
  missing: ["Missing", "bad"], faulty: ["Faulty", "bad"]};
const CHANGES = {up: ["In service", "good"], down: ["Down", "bad"], removed: ["Removed", "neutral"]};

const JOB_COLUMNS = [
  {title: "Job", cell: (job) => jobLink(job.job)},
  {title: "Name", kind: "name", cell: (job) => jobLink(job.job, job.name)},
  {title: "User", cell: (job) => h("a.dim", {href: withQuery("/jobs", {user: job.user})}, job.user)},
  {title: "State", cell: stateBadge},
  ...RESOURCES.map(([name, , title, format]) => ({title, kind: "number", cell: ({here}) => (here[name] ? format(here[name]) : "–")})),
  {title: "Time", kind: "number", cell: (job) => [span(job.elapsed_s), job.time_limit_s && h("span.dim", ` of ${span(job.time_limit_s)}`)]},
];

const CHANGE_COLUMNS = [
  {title: "When", kind: "dim", cell: (change) => moment(change.time)},
  {title: "State", cell: ({state}) => badge(...CHANGES[state] ?? [words(state), "waiting"])},
  {title: "Reason", kind: "wraps", cell: (change) => change.reason},
  {title: "By", kind: "dim", cell: (change) => change.user},
];

function gpuColumns(node) {
  const holder = (id) => {
    const job = node.jobs.find((each) => each.id === id);
    return job ? h("p.clamped", h("strong", job.user), " ", jobLink(job.job, `${job.job} ${job.name}`)) : h("p.dim", "Another user's job");
  };
  const memory = ({memory_used_bytes: used, memory_bytes: total}) => {
    if (used === null || !total) return h("span.dim", used ?? total ? size(used ?? total) : "–");
    return gauge([["memory", used]], total, `${size(used)} of ${size(total)}`);
  };
  return [
    {title: "GPU", cell: (gpu) => h("strong", {title: gpu.uuid}, gpu.number)},
    {title: "Holder", kind: "wraps", cell: (gpu) => (gpu.jobs.length ? gpu.jobs.map(holder) : h(gpu.standing === "free" ? "span.good.toned" : "span.dim", sentence(gpu.standing)))},
    {title: "Activity", cell: ({busy_percent: busy, sm_percent: sm}) => (busy === null ? h("span.dim", "–")
      : gauge([["gpu", busy]], 100, sm === null ? `${busy}% busy` : `${busy}% busy, SM ${sm}%`))},
    {title: "Memory", cell: memory},
    {title: "Power", kind: "number", cell: (gpu) => (gpu.power_w === null ? h("span.dim", "–") : `${Math.round(gpu.power_w)} W`)},
    {title: "Health", cell: (gpu) => [gpu.state === "in_service" && node.load === null ? badge("Not reported", "neutral") : badge(...HEALTH[gpu.state]), gpu.reason && h("p.reason.dim", gpu.reason)]},
    {title: "Model", kind: "dim", cell: (gpu) => gpu.model ?? gpu.type ?? "–"},
  ];
}

function figures(node) {
  const figure = (title, value, note, tone, part, whole) => card(title, [h("p.figure", value, h("span.dim", note)), meter([[tone, part]], whole)]);
  const {load, used_memory_bytes: used, machine_memory_bytes: memory} = node;
  return [RESOURCES.map(([name, tone, title, format]) => {
    const {allocated, total, free} = node[name];
    return total > 0 && figure(`${title} held`, percent(allocated, total), `${format(free)} of ${format(total)} free`, tone, allocated, total);
  }), load !== null && [figure("Load", load.toFixed(2), "over five minutes", "cpu", Math.min(load, node.cpus.total), node.cpus.total),
    figure("Memory in use", size(used), `of ${size(memory)}`, "memory", used, memory)]];
}

function buttons(view, node) {
  const command = (verb, question) => async (event) => {
    const reason = event.detail > 1 ? null : await ask(view, {...question, action: `${sentence(verb)} the node`});
    if (reason === null) return;
    await attempt(`${verb} it`, async () => {
      await post(`${nodePath(node.node)}/${verb}`, {}, question.field && {reason});
      notify("good", `${verb === "drain" ? "Drained" : "Resumed"} ${node.node}.`);
    });
    view.refresh();
  };
  if (["draining", "drained", "down"].includes(node.state)) {
    return h("button.primary", {"data-key": "resume", onclick: command("resume", {question: `Resume ${node.node}?`, tone: "primary", details: ["Jobs may start on it again."]})}, "Resume");
  }
  const details = [`No more jobs will start on it.${node.jobs.length ? ` Its ${counted(node.jobs.length, "job")} will run on.` : ""}`];
  return h("button.danger", {"data-key": "drain", onclick: command("drain", {question: `Drain ${node.node}?`, details, field: {label: "Reason", required: true}})}, "Drain");
}

export function nodePage(view, name) {
  const path = nodePath(name);
  const head = h(".row");
  const summary = h(".grid.small");
  const [absence, gpus, about, history] = [null, "GPUs", "Details", "History"].map((title) => card(title));
  const jobs = card("Jobs", null, h("a.end", {href: withQuery("/jobs", {q: name})}, "Earlier jobs too"));
  const content = h(".stack", summary, gpus, jobs, h(".split.with-aside", history, about));
  let state = null;
  let historyDueAt = 0;
  view.onQuery(() => {
    historyDueAt = 0;
  });
  view.every(2000, async () => {
    const node = await view.get(path).catch((failure) => {
      if (failure.code !== "no_node") throw failure;
      fill(absence.body, empty(withCode(sentence(failure.message))));
    });
    head.hidden = content.hidden = !node;
    if (!node) return;
    fill(absence.body);
    fill(head, h("h1", node.node), nodeBadge(node), node.reason && h("span.dim.long", node.reason), view.shell.me.operator && h(".end", buttons(view, node)));
    fill(summary, figures(node));
    fill(gpus.body, node.gpu_devices.length > 0 && table(gpuColumns(node), node.gpu_devices));
    fill(jobs.body, node.jobs.length ? table(JOB_COLUMNS, node.jobs, {key: (job) => job.job}) : empty(node.cpus.allocated ? "Other users' jobs are private." : "No job runs here."));
    fill(about.body, facts([["Partitions", node.partitions.join(", ")], ["Features", node.features.join(", ")], ["Resources", node.gres],
      ["Booted", moment(node.boot_time)], ["Version", node.version], ["Comment", node.comment, "wide"]]));
    // The history is costly to read, and seldom changes unless the state does.
    if (state === `${node.state} ${node.reason}` && performance.now() < historyDueAt) return;
    const page = await view.get(`${path}/history`, {offset: view.query.offset, limit: CHANGES_PER_PAGE});
    [state, historyDueAt] = [`${node.state} ${node.reason}`, performance.now() + 15000];
    fill(history.body, page.total ? h(".stack", table(CHANGE_COLUMNS, page.changes), page.total > CHANGES_PER_PAGE && pager(view, page, CHANGES_PER_PAGE))
      : empty("No change of state to show."));
  });
  return {title: name, parts: [head, absence, content]};
}
