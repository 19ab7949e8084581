// The page that shows what jobs held and wasted, down to single jobs, and each account's fair share.
import {chartCard} from "./charts.js";
import {card, choice, empty, facts, gauge, jobLink, sortHeading, table} from "./components.js";
import {fill, h} from "./dom.js";
import {clock, count, counted, day, moment, percent, sentence, span} from "./format.js";

const AMOUNTS = [["cpu_hours", "cpu", "CPU hours"], ["memory_gib_hours", "memory", "Memory GiB hours"], ["gpu_hours", "gpu", "GPU hours"]];
const FILTERS = ["user", "account", "partition"];
const POINTS = {1: 24, 7: 28, 30: 30};
const ROWS = 50;

// A row leads down to its jobs, with those that wasted most first.
function nameColumns(view, {by, total}) {
  if (by === "job") {
    return [{title: "Job", cell: (row) => (row.job ? jobLink(row.job) : "Total")},
      {title: "Name", kind: "name", cell: (row) => row.job && jobLink(row.job, row.name)}, {title: "User", kind: "dim", cell: (row) => row.user}];
  }
  const sort = view.query.sort?.endsWith("_wasted") ? view.query.sort : `${total.gpu_hours_wasted ? "gpu" : "cpu"}_hours_wasted`;
  const name = (row) => (row[by] && FILTERS.includes(by) ? h("a", {href: view.link({by: "job", [by]: row[by], sort, rows: null})}, row[by]) : row[by] || h("span.dim", "none"));
  return [{title: sentence(by), cell: (row) => (row === total ? h("a", {href: view.link({by: "job", sort, rows: null})}, "Total") : name(row))},
    {title: "Jobs", kind: "number", sort: "jobs", cell: (row) => count(row.jobs)},
    {title: "Failed", kind: "number", sort: "failed", cell: (row) => count(row.failed)},
    {title: "Mean wait", kind: "number", sort: "mean_wait_s", cell: (row) => span(row.mean_wait_s)}];
}

function useTable(view, report) {
  const {rows, total} = report;
  const figure = (name, title) => total[name] > 0 && {title, kind: "number", sort: name, cell: (row) => (row[name] ? count(row[name]) : "–")};
  const wasted = (name) => total[name] > 0 && {title: "Wasted", kind: "number", sort: `${name}_wasted`, cell: ({[`${name}_used`]: used, [`${name}_wasted`]: lost}) =>
    (lost ? [count(lost), h("span.dim.part", percent(lost, used + lost))] : "–")};
  const columns = [...nameColumns(view, report), ...AMOUNTS.flatMap(([name, , title]) => [figure(name, title.replace("Memory ", "")), wasted(name)]),
    figure("gpu_kwh", "GPU kWh"), figure("cost", "Cost")].filter(Boolean);
  const heading = (column) => column.sort && sortHeading(column, view.link({sort: column.sort}), view.query.sort === column.sort && "descending");
  const more = report.row_count - rows.length;
  return [table(columns, rows, {heading, total}),
    more > 0 && h("p.rest", `${counted(more, `more ${report.by}`)} in the total. `, h("a", {href: view.link({rows: 4 * rows.length})}, "Show more"))];
}

function useCharts(view) {
  const formatX = (time, exact) => (exact ? `From ${moment(time)}` : view.query.days === "1" ? clock(time) : day(time));
  const charts = AMOUNTS.map(([, tone, title]) =>
    chartCard({title, lines: [{label: "Held", tone}, {label: "Wasted", tone: "queue"}], formatX, formatY: count, floor: 0, asBars: true}));
  const element = h(".grid", charts);
  element.draw = ({since, until, series, total}) => AMOUNTS.forEach(([name], i) => {
    const wasted = `${name}_wasted`;
    charts[i].hidden = !total[name];
    charts[i].draw({value: count(total[wasted]), note: `wasted, of ${count(total[name])} held`,
      xs: series.map((_, point) => since + point * (until - since) / series.length), ys: [name, wasted].map((member) => series.map((row) => row[member]))});
  });
  return element;
}

const totals = ({total}) => facts([["Jobs", count(total.jobs)], ["Failed", count(total.failed)], ["Mean wait", span(total.mean_wait_s)],
  ["Energy of GPUs", total.gpu_kwh ? `${count(total.gpu_kwh)} kWh` : "Not measured"], ["Cost", total.cost ? count(total.cost) : "None"]]);

function shareTable(shares) {
  const depths = new Map();
  for (const row of shares) {
    row.depth = row.parent ? depths.get(row.parent) + 1 : 0;
    if (!row.user) depths.set(row.account, row.depth);
  }
  const whole = shares[0].usage_s;
  return table([
    {title: "Account or user", cell: (row) => h(row.user ? "span" : "strong", {style: `margin-left: ${16 * row.depth}px`}, row.user ?? row.account)},
    {title: "Shares", kind: "number", cell: (row) => row.parent && count(row.shares)},
    {title: "Part of recent use", cell: (row) => gauge([["cpu", row.usage_s]], whole, percent(row.usage_s, whole))},
    {title: "Fair share", cell: (row) => row.user && gauge([["good", row.fair_share]], 1, row.fair_share.toFixed(2))},
  ], shares);
}

export function usagePage(view) {
  const [filters, choices] = [h(".row"), h(".row.end")];
  const charts = useCharts(view);
  const summary = card(null);
  const use = card("Held and wasted", empty("Loading…"), h("span.dim", "Waste is what ended jobs held and did not use."));
  const shares = card("Fair share", empty("Loading…"), h("span.dim", "The higher it is, the sooner a user's jobs start."));
  view.onQuery(() => {
    fill(filters, FILTERS.map((name) => view.query[name] && h("a", {href: view.link({[name]: null}), title: "Remove this filter"}, `${name}: ${view.query[name]} ×`)));
    fill(choices, choice(view, "by", "Rows", [["", "Users"], ["account", "Accounts"], ["partition", "Partitions"], ["job", "Jobs"]]),
      choice(view, "days", "Period", [["1", "Day"], ["", "Week"], ["30", "Month"]]));
  });
  view.every(30000, async () => {
    const {by, user, account, partition, sort, days = 7, rows = ROWS} = view.query;
    const report = await view.get("/report", {by, user, account, partition, sort, since: `now-${days}days`, points: POINTS[days] ?? 30, limit: rows});
    charts.draw(report);
    fill(summary.body, report.rows.length > 0 && totals(report));
    fill(use.body, report.rows.length ? useTable(view, report) : empty("No job ran in this period."));
  });
  view.every(10000, async () => fill(shares.body, shareTable((await view.get("/shares")).shares)));
  return {title: "Usage", parts: [h(".row", h("h1", "Usage"), filters, choices), charts, summary, use, shares]};
}
