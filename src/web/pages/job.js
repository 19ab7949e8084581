// The page of one job, one array task, or a whole array.
import {jobPath} from "./api.js";
import {chartCard} from "./charts.js";
import {fill, h} from "./dom.js";
import {count, counted, indices, moment, percent, sentence, size, span, sum} from "./format.js";
import {dependencyGraph} from "./graph.js";
import {actionRow} from "./job_actions.js";
import {STATE_CHOICES, detailOf, nodesOf, outcomeOf, statesFor} from "./jobs.js";
import {logCard} from "./log.js";
import {card, choice, empty, facts, failedTasks, finding, isArray, jobLink, pager, progress, reasonOf, stateBadge, table, withCode} from "./components.js";

const TASKS_PER_PAGE = 25;
const LARGE_ARRAY = 2000;
const FATAL_CODES = ["exit_status", "signal", "out_of_memory", "time_limit", "cannot_start", "node_lost", "deadline"];

const RUN_COLUMNS = [
  {title: "State", cell: stateBadge},
  {title: "Details", kind: "wraps", cell: detailOf},
  {title: "Started", kind: "number.dim", cell: (run) => moment(run.start_time)},
  {title: "Time", kind: "number", cell: (run) => (run.start_time ? span(run.elapsed_s) : "–")},
];
const TASK_COLUMNS = [{title: "Task", cell: (task) => jobLink(task.job, indices(task.job, 24))}, ...RUN_COLUMNS];
const PART_COLUMNS = [{title: "Part", cell: (part) => jobLink(part.job)}, {title: "CPUs", kind: "number", cell: (part) => count(part.cpus)},
  {title: "GPUs", kind: "number", cell: (part) => part.gpus || "–"}, ...RUN_COLUMNS];
const ATTEMPT_COLUMNS = [{title: "Attempt", cell: (attempt) => attempt.attempt}, ...RUN_COLUMNS];
const STEP_COLUMNS = [{title: "Step", cell: (step) => step.step}, {title: "Name", kind: "name", cell: (step) => step.name},
  {title: "Tasks", kind: "number", cell: (step) => step.task_count}, ...RUN_COLUMNS];

function jobFacts(job) {
  const each = isArray(job) ? " a task" : job.tasks ? " of the first part" : "";
  const {allocated: held} = job;
  const together = held && [counted(held.cpus, "CPU"), held.memory_bytes && size(held.memory_bytes), held.gpus && counted(held.gpus, "GPU")].filter(Boolean).join(", ");
  return facts([["Waits for", reasonOf(job), "wide"], ["User", job.user], ["Account", job.account], ["Partition", job.partition], ["Nodes", nodesOf(job)],
    [`Held by running ${job.parts ? "parts" : "tasks"}`, together, "wide"],
    [`CPUs${each}`, count(job.cpus)], [`Memory${each}`, job.memory_bytes && size(job.memory_bytes)], [`GPUs${each}`, job.gpus],
    ["Time", job.start_time && span(job.elapsed_s)], ["Time limit", job.time_limit_s && span(job.time_limit_s)],
    ["Submitted", moment(job.submit_time)], ["Expected start", moment(job.expected_start_time)],
    ["Started", moment(job.start_time)], ["Ended", moment(job.end_time)], ["Outcome", outcomeOf(job)],
    ["Comment", job.comment, "wide"], ["Folder", job.work_dir && h("code", job.work_dir), "wide"],
    ["Command", job.submit_line && h("code", job.submit_line), "wide"]]);
}

function findings(why, job) {
  const toneOf = (item) => (FATAL_CODES.includes(item.code) ? "bad" : item.needs_attention ? "waiting" : "neutral");
  const whose = ({tasks}) => job.tasks && tasks && h("span.dim", {title: tasks}, `${/^\d+$/.test(tasks) ? "task" : "tasks"} ${indices(tasks, 30)}`);
  const fatalFirst = why.findings.toSorted((a, b) => FATAL_CODES.includes(b.code) - FATAL_CODES.includes(a.code));
  return why.findings.length + why.gaps.length > 0 && h("ul.findings",
    fatalFirst.map((item) => finding(item, toneOf(item), whose(item))), why.gaps.map((gap) => h("li.neutral.dim", gap)));
}

// Returns how fast a counter rose before each point. A late reading credits earlier work all at once, so whatever is
// above the `most` that is possible moves back to the points before.
function rates(series, name, most = Infinity) {
  let surplus = 0;
  return series.map((point, i) => [point, series[i - 1] ?? {at_s: 0, [name]: 0}]).reverse().map(([point, last]) => {
    const seconds = point.at_s - last.at_s || 1;
    const amount = Math.max(point[name] - last[name], 0) + surplus;
    surplus = Math.max(amount - most * seconds, 0);
    return (amount - surplus) / seconds;
  }).reverse();
}

function useCharts() {
  const make = (title, tone, formatY, limitLabel = "Asked for") =>
    chartCard({title, lines: [{label: "Used", tone}], limitLabel, formatX: span, formatY, base: formatY === size ? 2 : 10});
  const [cpu, memory, gpu, gpuMemory] = [make("CPUs", "cpu", count), make("Memory", "memory", size), make("GPUs", "gpu", count), make("GPU memory", "gpu", size, "Size")];
  const element = h(".grid", {hidden: "hidden"}, cpu, memory, gpu, gpuMemory);
  element.draw = (use) => {
    element.hidden = !use?.series.length;
    if (element.hidden) return;
    const {series, memory_limit_bytes: limit} = use;
    const draw = (chart, values, rest) => chart.draw({xs: [0, ...series.map((point) => point.at_s)], ys: [[values[0], ...values]], ...rest});
    const gpuSize = sum(use.each_gpu.map((each) => each.share_bytes ?? each.memory_size_bytes));
    draw(cpu, rates(series, "cpu_s"), {value: count(Number((use.cpu_s / (use.elapsed_s || 1)).toFixed(2))), note: `on average, of ${use.cpus} asked for`, limit: use.cpus});
    draw(memory, series.map((point) => point.memory_bytes), {value: size(use.memory_peak_bytes), note: limit ? `at most, of ${size(limit)} asked for` : "at most", limit});
    gpu.hidden = gpuMemory.hidden = !use.gpu_watched_s;
    const gpus = use.each_gpu.length || use.gpus;
    draw(gpu, rates(series, "gpu_busy_s", gpus), {value: percent(use.gpu_busy_s, use.gpu_watched_s), limit: gpus,
      note: use.gpu_power_w === null ? "busy" : `busy, at ${count(Math.round(use.gpu_power_w))} W each`});
    draw(gpuMemory, series.map((point) => point.gpu_memory_bytes), {value: size(use.gpu_memory_peak_bytes), note: gpuSize ? `at most, of ${size(gpuSize)}` : "at most", limit: gpuSize});
  };
  return element;
}

async function tasksOf(view, job) {
  const page = await view.get(`${jobPath(job.job)}/tasks`, {state: statesFor(view.query.tasks), offset: view.query.offset, limit: TASKS_PER_PAGE});
  return h(".stack", h(".row", choice(view, "tasks", "State", STATE_CHOICES.map(([value, text]) => [value || "all", text])), h(".end", progress(job))),
    page.jobs.length ? table(TASK_COLUMNS, page.jobs, {key: (task) => task.job}) : empty("No task is in that state."),
    pager(view, page, TASKS_PER_PAGE));
}

function stepsOf({steps, step_count: total}) {
  return steps.length > 0 && [table(STEP_COLUMNS, steps), total > steps.length && h("p.rest", `${counted(total - steps.length, "earlier step")} not shown. sacct lists them all.`)];
}

const minute = () => Math.floor(Date.now() / 60000);

// Reading a large array costs the controller a pass over all of its tasks. The array's row in the list of jobs costs
// nothing, and so tells whether there is anything new to read.
async function fingerprint(view, id) {
  const {jobs: [row]} = await view.get("/jobs", {q: id, before: Number(id) + 1, limit: 1});
  return JSON.stringify([view.refreshCount, row?.tasks, row?.reason, row?.nodes, row?.end_time ?? minute()]);
}

// A large array's findings and its list of failed tasks seldom change unless this does.
const failurePrint = (view, job) => JSON.stringify([view.refreshCount, job.state, job.reason, failedTasks(job), minute()]);

export function jobPage(view, id) {
  const path = jobPath(id);
  const title = h(".row");
  const actions = actionRow(view, id);
  const [absence, why, graph, tasks, parts, about, steps, attempts] =
    [null, "Findings", "Waits for", "Tasks", "Parts", "Details", "Steps", "Attempts"].map((heading) => card(heading));
  const charts = useCharts();
  const log = logCard(view, path);
  const head = h(".row", title, actions);
  const content = h(".split.with-aside", h(".stack", why, graph, log, tasks, parts, charts, steps, attempts), about);
  view.onQuery(() => {});
  let isLarge = false;
  let shownPrint = null;
  let shownFailurePrint = null;
  view.every(1000, async () => {
    const print = isLarge && await fingerprint(view, id);
    if (print && print === shownPrint) return;
    const job = await view.get(path).catch((failure) => {
      if (failure.code !== "no_job") throw failure;
      fill(absence.body, empty(withCode(sentence(failure.message))));
    });
    head.hidden = content.hidden = !job;
    if (!job) return;
    // An array's page starts by showing the failed tasks, if there are any.
    if (isArray(job)) view.query.tasks ||= failedTasks(job) ? "failed" : "all";
    const [, whole] = job.job.match(/^(\d+)[_+]/) ?? [];
    fill(absence.body);
    fill(title, h("h1.clamped", {title: job.name}, h("span.dim", `${job.job} `), job.name), stateBadge(job), whole && jobLink(whole, job.parts ? "The whole job" : "The whole array"));
    fill(about.body, jobFacts(job));
    fill(steps.body, stepsOf(job));
    fill(attempts.body, job.attempts.length > 1 && table(ATTEMPT_COLUMNS, job.attempts));
    log.follow(job);
    const hasButtons = actions.draw(job, view.query.tasks);
    const failures = failurePrint(view, job);
    const keepsFailures = isLarge && failures === shownFailurePrint;
    await Promise.all([
      keepsFailures || view.get(`${path}/why`).then((answer) => fill(why.body, findings(answer, job))),
      (async () => charts.draw(job.start_time && !job.tasks ? await view.get(`${path}/usage`) : null))(),
      (async () => fill(graph.body, job.dependency && dependencyGraph(await view.get(`${path}/dependencies`))))(),
      (keepsFailures && view.query.tasks === "failed") || (async () => fill(tasks.body, isArray(job) && await tasksOf(view, job)))(),
      (async () => fill(parts.body, job.parts && job.tasks && table(PART_COLUMNS, (await view.get(`${path}/tasks`, {limit: job.parts})).jobs)))(),
    ]);
    isLarge = /^\d+$/.test(id) && isArray(job) && sum(Object.values(job.tasks)) >= LARGE_ARRAY;
    shownPrint = hasButtons && print;
    shownFailurePrint = failures;
  });
  return {title: `Job ${id}`, parts: [head, absence, content]};
}
