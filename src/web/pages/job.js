// The page of one job, one array task, or a whole array.
import {jobPath, request} from "./api.js";
import {chartCard} from "./charts.js";
import {confirmFirst, fill, h} from "./dom.js";
import {count, moment, percent, sentence, size, span} from "./format.js";
import {dependencyGraph} from "./graph.js";
import {STATE_CHOICES, detailOf, outcomeOf, statesFor} from "./jobs.js";
import {logCard} from "./log.js";
import {card, choice, empty, failedTasks, finding, jobLink, pager, progress, stateBadge, table} from "./components.js";

const TASKS_PER_PAGE = 25;
const FATAL_CODES = ["exit_status", "signal", "out_of_memory", "time_limit", "cannot_start", "node_lost", "deadline"];

const RUN_COLUMNS = [
  {title: "State", cell: stateBadge},
  {title: "Outcome", kind: "name.optional", cell: detailOf},
  {title: "Started", kind: "number.dim.optional", cell: (run) => moment(run.start_time)},
  {title: "Time", kind: "number", cell: (run) => (run.start_time ? span(run.elapsed_s) : "–")},
];
const TASK_COLUMNS = [{title: "Task", kind: "name", cell: (task) => jobLink(task.job)}, ...RUN_COLUMNS];
const ATTEMPT_COLUMNS = [{title: "Attempt", cell: (attempt) => attempt.attempt}, ...RUN_COLUMNS];
const STEP_COLUMNS = [{title: "Step", cell: (step) => step.step}, {title: "Name", kind: "name", cell: (step) => step.name},
  {title: "Tasks", kind: "number.optional", cell: (step) => step.task_count}, ...RUN_COLUMNS];

function facts(job) {
  const each = job.tasks ? " a task" : "";
  const rows = [["User", job.user], ["Account", job.account], ["Partition", job.partition], ["Nodes", job.nodes],
    [`CPUs${each}`, count(job.cpus)], [`Memory${each}`, job.memory_bytes && size(job.memory_bytes)], [`GPUs${each}`, job.gpus],
    ["Time", job.start_time && span(job.elapsed_s)], ["Time limit", job.time_limit_s && span(job.time_limit_s)],
    ["Submitted", moment(job.submit_time)], ["Expected start", moment(job.expected_start_time)],
    ["Started", moment(job.start_time)], ["Ended", moment(job.end_time)], ["Outcome", outcomeOf(job)],
    ["Comment", job.comment, "wide"], ["Folder", h("code", job.work_dir), "wide"],
    ["Command", job.submit_line && h("code", job.submit_line), "wide"]];
  return h("dl.facts", rows.map(([name, value, kind = ""]) => value && h(`.${kind}`, h("dt", name), h("dd", value))).filter(Boolean));
}

function findings(why, job) {
  const toneOf = (item) => (FATAL_CODES.includes(item.code) ? "bad" : item.needs_attention ? "waiting" : "neutral");
  const whose = ({tasks}) => job.tasks && tasks && h("span.dim", {title: tasks}, `tasks ${tasks.replace(/^(.{30}[^,]*),.*/, "$1, …")}`);
  const fatalFirst = why.findings.toSorted((a, b) => FATAL_CODES.includes(b.code) - FATAL_CODES.includes(a.code));
  return why.findings.length + why.gaps.length > 0 && h("ul.findings",
    fatalFirst.map((item) => finding(item, toneOf(item), whose(item))), why.gaps.map((gap) => h("li.neutral.dim", gap)));
}

function actions(view, job, errorCard) {
  const waits = job.state === "PENDING" || job.tasks?.PENDING;
  const command = (verb, asksFirst) => async () => {
    if (asksFirst && !await confirmFirst(`${sentence(verb)} job ${job.job}, ${job.name}?`, `${sentence(verb)} the job`)) return;
    fill(errorCard.body, await request(`${jobPath(job.job)}/${verb}`, {}, {method: "POST"}).then(() => null,
      (failure) => h("ul.findings", {role: "alert"}, h("li.bad", `Cannot ${verb} it: ${failure.message}`))));
    view.refresh();
  };
  const button = (selector, verb, asksFirst) => h(selector, {"data-key": verb, onclick: command(verb, asksFirst)}, sentence(verb));
  return [waits && button("button", job.hold ? "release" : "hold"),
    job.start_time && job.has_log && button("button", "requeue", true), !job.end_time && button("button.danger", "cancel", true)];
}

function useCharts(view) {
  const make = (title, tone, formatY) => chartCard(view, {title, tone, label: "Used", limitLabel: "Asked for", formatX: span, formatY});
  const [cpu, memory, gpu] = [make("CPUs", "cpu", count), make("Memory", "memory", size), make("GPUs", "gpu", count)];
  const element = h(".grid", {hidden: "hidden"}, cpu, memory, gpu);
  element.draw = (use) => {
    element.hidden = !use?.series.length;
    if (element.hidden) return;
    const fromZero = (points) => [{x: 0, y: points[0].y}, ...points];
    const rate = (name) => fromZero(use.series.map((point, i) => {
      const last = use.series[i - 1] ?? {at_s: 0, [name]: 0};
      return {x: point.at_s, y: Math.max(point[name] - last[name], 0) / (point.at_s - last.at_s || 1)};
    }));
    const limit = use.memory_limit_bytes;
    cpu.draw({value: count(use.cpu_s / (use.elapsed_s || 1)), note: `on average, of ${use.cpus} asked for`, points: rate("cpu_s"), limit: use.cpus});
    memory.draw({value: size(use.memory_peak_bytes), note: limit ? `at most, of ${size(limit)} asked for` : "at most", limit,
      points: fromZero(use.series.map((point) => ({x: point.at_s, y: point.memory_bytes})))});
    gpu.hidden = !use.gpu_watched_s;
    gpu.draw({value: percent(use.gpu_busy_s, use.gpu_watched_s), note: `busy, of ${use.gpus} asked for`, points: rate("gpu_busy_s"), limit: use.gpus});
  };
  return element;
}

// An array's page starts by showing the failed tasks, if there are any.
async function tasksOf(view, job) {
  view.query.tasks ??= failedTasks(job) ? "failed" : "all";
  const page = await view.get(`${jobPath(job.job)}/tasks`, {state: statesFor(view.query.tasks), offset: view.query.offset, limit: TASKS_PER_PAGE});
  return h(".stack", h(".row", choice(view, "tasks", "State", STATE_CHOICES.map(([value, text]) => [value || "all", text])), h(".end", progress(job))),
    page.jobs.length ? table(TASK_COLUMNS, page.jobs, {key: (task) => task.job}) : empty("No task is in that state."),
    pager(view, page, TASKS_PER_PAGE));
}

export function jobPage(view, id) {
  const path = jobPath(id);
  const head = h(".row");
  const [errorCard, why, graph, tasks, about, steps, attempts] =
    [null, "Findings", "Waits for", "Tasks", "Details", "Steps", "Attempts"].map((title) => card(title));
  const charts = useCharts(view);
  const log = logCard(view, path);
  view.onQuery = () => {};
  view.every(1000, async () => {
    const job = await view.get(path).catch((failure) => {
      if (!["no_job", "invalid"].includes(failure.code)) throw failure;
      fill(errorCard.body, empty(sentence(failure.message)));
    });
    if (!job) return;
    const array = id.includes("_") && id.split("_")[0];
    fill(head, h("h1", h("span.dim", `${job.job} `), job.name), stateBadge(job), array && jobLink(array, "The whole array"),
      h(".row.end", actions(view, job, errorCard)));
    fill(about.body, facts(job));
    fill(steps.body, job.steps.length > 0 && table(STEP_COLUMNS, job.steps));
    fill(attempts.body, job.attempts.length > 1 && table(ATTEMPT_COLUMNS, job.attempts));
    log.follow(job);
    await Promise.all([
      view.get(`${path}/why`).then((answer) => fill(why.body, findings(answer, job))),
      (async () => charts.draw(job.start_time && !job.tasks ? await view.get(`${path}/usage`) : null))(),
      (async () => fill(graph.body, job.dependency && dependencyGraph(await view.get(`${path}/dependencies`))))(),
      (async () => fill(tasks.body, job.tasks && await tasksOf(view, job)))(),
    ]);
  });
  return {title: `Job ${id}`, parts: [head, errorCard, why, charts, graph, h(".split", h(".stack", tasks, log, steps, attempts), about)]};
}
