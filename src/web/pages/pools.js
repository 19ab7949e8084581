// The page that shows each pool, with its limits, spending and nodes.
import {fill, h} from "./dom.js";
import {count, span, words} from "./format.js";
import {badge, card, empty, facts, gauge, nodeLink, table} from "./components.js";

const NODE_COLUMNS = [
  {title: "Node", cell: (node) => nodeLink(node.name)},
  {title: "State", cell: (node) => words(node.state)},
  {title: "Machine", kind: "name.dim", cell: (node) => node.machine},
  {title: "Pilot", cell: (node) => [node.outer_id, node.outer_state].filter(Boolean).join(" ")},
];

function poolCard(pool) {
  const rows = [["Provider", pool.provider], ["At least", count(pool.min_nodes)], ["At most", count(pool.max_nodes)],
    ["Idle time", pool.idle_s !== null && span(pool.idle_s)], ["A node's hour", pool.price > 0 && count(pool.price)],
    ["Spent", pool.price > 0 && count(pool.spent) + (pool.budget ? ` of ${count(pool.budget)}` : "")]];
  return card(pool.name, h(".stack",
    pool.trouble && h("ul.findings", h("li.bad", pool.trouble)),
    gauge([["good", pool.up], ["running", pool.starting], ["neutral", pool.stopping]], pool.max_nodes,
      `${pool.up} up, ${pool.starting} starting, ${pool.stopping} stopping`),
    facts(rows),
    pool.nodes.length > 0 && table(NODE_COLUMNS, pool.nodes)), badge(words(pool.state), pool.state === "ready" ? "good" : "waiting"));
}

export function poolsPage(view) {
  const list = h(".stack");
  view.every(3000, async () => {
    const {pools} = await view.get("/pools");
    fill(list, pools.length ? pools.map(poolCard)
      : card(null, empty("No pools. A pool starts nodes when jobs wait and gives them back when idle: see ", h("code", "rota pool --help"), ".")));
  });
  return {title: "Pools", parts: [h("h1", "Pools"), list]};
}
