// The page that lists, searches and sorts the jobs.
import {jobPath} from "./api.js";
import {fill, h} from "./dom.js";
import {count, indices, moment, size, span} from "./format.js";
import {FAILURES, card, choice, empty, failedTasks, jobLink, nodeLink, pager, progress, reasonOf, searchField, sortHeading, stateBadge, table} from "./components.js";

const PAGE_SIZE = 50;
const MAX_OPENED_TASKS = 10;

export const STATE_CHOICES = [["", "All"], ["running", "Running"], ["waiting", "Waiting"], ["failed", "Failed"], ["completed", "Completed"]];
export const statesFor = (name) => ({running: "RUNNING,COMPLETING,SUSPENDED", waiting: "PENDING", failed: FAILURES})[name] ?? name;

export const outcomeOf = (job) => (job.signal ? `Signal ${job.signal}` : job.exit_code > 0 && `Exit status ${job.exit_code}`);

// A list of several nodes stays text.
export const nodesOf = ({nodes}) => nodes && (/[[,]/.test(nodes) ? nodes : nodeLink(nodes));

export function detailOf(job) {
  const [outcome, reason] = [outcomeOf(job), reasonOf(job)];
  const waiting = reason && `${job.nodes ? `${count(job.tasks.PENDING)} waiting` : "Waits"} for ${reason.replace(/^.(?=[a-z ])/, (letter) => letter.toLowerCase())}`;
  return [job.tasks && progress(job), (job.nodes || outcome || waiting) && h("p.dim", outcome, outcome && job.nodes && " on ", nodesOf(job), job.nodes && waiting && " · ", waiting)];
}

// An array's row shows what its running tasks hold together, and otherwise what one task asks for.
function amountCell(name, format) {
  return (job) => {
    const amount = (job.allocated ?? job)[name];
    return amount ? [format(amount), job.tasks && !job.allocated && h("span.dim", " each")] : "–";
  };
}

function columns(view, opened) {
  const filterLink = (name) => (job) => h("a.dim", {href: view.link({[name]: job[name]})}, job[name]);
  const opener = (job) => failedTasks(job) > 0 && h("button.quiet", {
    "aria-expanded": String(opened.has(job.job)),
    onclick: () => {
      if (!opened.delete(job.job)) opened.add(job.job);
      view.refresh();
    },
  }, `${count(failedTasks(job))} failed ${opened.has(job.job) ? "▴" : "▾"}`);
  return [
    {title: "Job", sort: "job", cell: (job) => jobLink(job.job, indices(job.job, 24))},
    {title: "Name", sort: "name", kind: "name", cell: (job) => h("a", {href: jobPath(job.job), title: job.name, tabindex: -1}, job.name)},
    {title: "State", sort: "state", cell: (job) => [stateBadge(job), opener(job)]},
    {title: "Details", kind: "wraps", cell: detailOf},
    {title: "User", sort: "user", cell: filterLink("user")},
    {title: "Partition", sort: "partition", kind: "name", cell: filterLink("partition")},
    {title: "CPUs", sort: "cpus", kind: "number", cell: amountCell("cpus", count)},
    {title: "Memory", sort: "memory", kind: "number", cell: amountCell("memory_bytes", size)},
    {title: "GPUs", sort: "gpus", kind: "number", cell: amountCell("gpus", count)},
    {title: "Time", sort: "elapsed", kind: "number", cell: (job) => (job.start_time ? span(job.elapsed_s) : "–")},
    {title: "Submitted", kind: "number.dim", cell: (job) => moment(job.submit_time)},
  ];
}

function heading(view, column) {
  if (!column.sort) return null;
  const chosen = (view.query.sort ?? "job") === column.sort;
  const ascending = view.query.order === "asc";
  const order = (chosen ? !ascending : !column.kind?.includes("number") && column.sort !== "job") && "asc";
  return sortHeading(column, view.link({sort: column.sort, order}), chosen && (ascending ? "ascending" : "descending"));
}

async function withFailedTasks(view, job) {
  const {jobs, total} = await view.get(`${jobPath(job.job)}/tasks`, {state: FAILURES, limit: MAX_OPENED_TASKS});
  const rest = total > jobs.length && h("a", {href: `${jobPath(job.job)}?tasks=failed`}, `${count(total - jobs.length)} more failed`);
  return [job, ...jobs.map((task) => ({...task, inner: true})), ...(rest ? [{job: `${job.job} more`, inner: true, across: rest}] : [])];
}

function filters(view) {
  const others = ["user", "account", "partition"].filter((name) => view.query[name] && view.query[name] !== (name === "user" && view.shell.me.user));
  return [choice(view, "state", "State", STATE_CHOICES),
    choice(view, "user", "Owner", [["", "Everyone"], [view.shell.me.user, "Mine"]]),
    others.map((name) => h("a", {href: view.link({[name]: null}), title: "Remove this filter"}, `${name}: ${view.query[name]} ×`))];
}

export function jobsPage(view) {
  const choices = h(".row");
  const list = card(null, empty("Loading…"));
  const pages = h("");
  const opened = new Set();
  view.onQuery(() => fill(choices, filters(view)));
  view.every(2000, async () => {
    const {q, state, user, account, partition, sort, order, offset} = view.query;
    const page = await view.get("/jobs", {q, state: statesFor(state), user, account, partition, sort, order, offset, limit: PAGE_SIZE});
    const rows = await Promise.all(page.jobs.map((job) => (opened.has(job.job) ? withFailedTasks(view, job) : job)));
    const options = {key: (job) => job.job, heading: (column) => heading(view, column), rowKind: (job) => (job.inner ? "inner" : "")};
    fill(list.body, rows.length ? table(columns(view, opened), rows.flat(), options)
      : empty(location.search ? "No job matches." : ["No jobs yet. Try ", h("code", "sbatch --wrap hostname"), "."],
        /^\d+([_+]\d+)?$/.test(q) && [" Look for ", jobLink(q, `job ${q}`), " in the history."]));
    fill(pages, pager(view, page, PAGE_SIZE));
  });
  return {title: "Jobs", parts: [h(".row", h("h1", "Jobs"), h("span.dim", `Live, and those that ended in the last ${view.shell.me.days > 1 ? `${view.shell.me.days} days` : "day"}`)),
    h(".row", searchField(view, "Search ids, names, users and nodes"), choices), list, pages]};
}
