// The page that shows the usage report and each account's fair share.
import {withQuery} from "./api.js";
import {fill, h} from "./dom.js";
import {count, percent, sentence, span} from "./format.js";
import {card, choice, empty, gauge, table} from "./components.js";

const AMOUNTS = [["cpu_hours", "cpu", "CPU hours", ""], ["memory_gib_hours", "memory", "GiB hours", "optional"], ["gpu_hours", "gpu", "GPU hours", "optional"]];

function useTable({by, rows, total}) {
  const amountColumns = ([name, tone, title, kind]) => {
    const most = Math.max(...rows.map((row) => row[name]));
    return most ? [
      {title, kind, cell: (row) => gauge([[tone, row[name]]], most, count(row[name]))},
      {title: "Wasted", kind: "number.wide-only", cell: (row) => (row[`${name}_wasted`] ? percent(row[`${name}_wasted`], row[name]) : "–")},
    ] : [];
  };
  return table([
    {title: sentence(by), kind: "name", cell: (row) => (row[by] ? h("a", {href: withQuery("/jobs", {[by]: row[by]})}, row[by]) : h("span.dim", "none"))},
    {title: "Jobs", kind: "number", cell: (row) => count(row.jobs)},
    {title: "Failed", kind: "number.optional", cell: (row) => count(row.failed)},
    {title: "Mean wait", kind: "number.optional", cell: (row) => span(row.mean_wait_s)},
    ...AMOUNTS.flatMap(amountColumns),
    ...(total.cost ? [{title: "Cost", kind: "number", cell: (row) => count(row.cost)}] : []),
  ], rows);
}

function shareTable(shares) {
  const depths = new Map();
  for (const row of shares) {
    row.depth = row.parent ? depths.get(row.parent) + 1 : 0;
    if (!row.user) depths.set(row.account, row.depth);
  }
  const whole = shares[0].usage_s;
  return table([
    {title: "Account or user", cell: (row) => h(row.user ? "span" : "strong", {style: `margin-left: ${16 * row.depth}px`}, row.user ?? row.account)},
    {title: "Shares", kind: "number.optional", cell: (row) => row.parent && count(row.shares)},
    {title: "Part of recent use", kind: "optional", cell: (row) => gauge([["cpu", row.usage_s]], whole, percent(row.usage_s, whole))},
    {title: "Fair share", cell: (row) => row.user && gauge([["good", row.fair_share]], 1, row.fair_share.toFixed(2))},
  ], shares);
}

export function usagePage(view) {
  const choices = h(".row.end");
  const use = card("Held by jobs", empty("Loading…"));
  const shares = card("Fair share", empty("Loading…"), h("span.dim", "The higher it is, the sooner a user's jobs start."));
  view.onQuery = () => fill(choices, choice(view, "by", "Rows", [["", "Users"], ["account", "Accounts"], ["partition", "Partitions"]]),
    choice(view, "days", "Period", [["1", "Day"], ["", "Week"], ["30", "Month"]]));
  view.onQuery();
  view.every(30000, async () => {
    const report = await view.get("/report", {by: view.query.by, since: `now-${view.query.days ?? 7}days`});
    fill(use.body, report.rows.length ? useTable(report) : empty("No job ran in this period."));
  });
  view.every(10000, async () => fill(shares.body, shareTable((await view.get("/shares")).shares)));
  return {title: "Usage", parts: [h(".row", h("h1", "Usage"), choices), use, shares]};
}
