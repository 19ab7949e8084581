// The page that lists the nodes, and the map of nodes that the overview shows.
import {nodePath} from "./api.js";
import {fill, h} from "./dom.js";
import {count, size, words} from "./format.js";
import {badge, card, choice, empty, gauge, meter, nodeLink, pager, searchField, table} from "./components.js";

const TONES = {idle: "good", mixed: "running", allocated: "running", maintenance: "waiting",
  draining: "waiting", drained: "waiting", down: "bad", silent: "bad"};
export const RESOURCES = [["cpus", "cpu", "CPUs", count], ["memory_bytes", "memory", "Memory", size], ["gpus", "gpu", "GPUs", count]];
const MAX_NAMED_TILES = 120;
const PAGE_SIZE = 100;

export const inService = (node) => ["good", "running"].includes(TONES[node.state]);
export const nodeBadge = (node) => badge(words(node.state), TONES[node.state] ?? "neutral");
const outOfService = (node) => ["waiting", "bad"].includes(TONES[node.state]);

function tile(node, named) {
  const present = RESOURCES.filter(([name]) => node[name].total);
  const label = `${node.node}: ${node.state}${present.map(([name, , title, format]) =>
    `, ${title} ${format(node[name].allocated)} of ${format(node[name].total)}`).join("")}`;
  const attributes = {href: nodePath(node.node), title: label, "aria-label": label,
    tabindex: !named && -1, style: `--load: ${node.cpus.allocated / (node.cpus.total || 1)}`};
  return h(`a.tile.${inService(node) ? "" : TONES[node.state] ?? "neutral"}`, attributes, named && [h("span", node.node),
    !inService(node) ? h("span", node.state) : present.map(([name, tone]) => meter([[tone, node[name].allocated]], node[name].total))]);
}

export const nodeLegend = () => h(".row.legend.end", RESOURCES.map(([, tone, title]) => h(`span.${tone}`, title)));

export function nodeMap(nodes) {
  const named = nodes.length <= MAX_NAMED_TILES;
  return nodes.length ? h(named ? ".map" : ".map.dense", nodes.map((node) => tile(node, named))) : empty("No node has joined.");
}

const COLUMNS = [
  {title: "Node", cell: (node) => nodeLink(node.node)},
  {title: "State", cell: (node) => [nodeBadge(node), node.reason && h("p.reason.dim", node.reason)]},
  ...RESOURCES.map(([name, tone, title, format]) => ({title, cell: ({[name]: {allocated, total}}) =>
    total > 0 && gauge([[tone, allocated]], total, `${format(allocated)} of ${format(total)}`)})),
  {title: "Load", kind: "number", cell: (node) => node.load?.toFixed(2) ?? "–"},
  {title: "Free memory", kind: "number", cell: (node) => (node.free_memory_bytes === null ? "–" : size(node.free_memory_bytes))},
  {title: "Partitions", kind: "wraps.short", cell: (node) => node.partitions.join(", ")},
  {title: "Features", kind: "wraps.short.dim", cell: (node) => [node.gres, ...node.features].filter(Boolean).join(", ")},
];

export function nodesPage(view) {
  const states = h("");
  const list = card(null, empty("Loading…"));
  const pages = h("");
  const admits = (node) => (!view.query.state || (view.query.state === "trouble" ? outOfService(node) : node.state === view.query.state))
    && [node.node, node.gres, node.reason, ...node.features, ...node.partitions].join(" ").toLowerCase().includes((view.query.q ?? "").toLowerCase());
  view.onQuery(() => fill(states, choice(view, "state", "State",
    [["", "All"], ["idle", "Idle"], ["mixed", "Mixed"], ["allocated", "Allocated"], ["trouble", "Out of service"]])));
  view.every(3000, async () => {
    const nodes = (await view.get("/nodes", {devices: "false"})).nodes.filter(admits);
    const offset = Math.max(Number(view.query.offset) || 0, 0);
    const end = offset + PAGE_SIZE;
    fill(list.body, nodes.length ? table(COLUMNS, nodes.slice(offset, end), {key: (node) => node.node}) : empty("No node matches."));
    fill(pages, pager(view, {total: nodes.length, offset, next_offset: end < nodes.length ? end : null}, PAGE_SIZE));
  });
  return {title: "Nodes", parts: [h("h1", "Nodes"), h(".row", searchField(view, "Search names, partitions and features"), states), list, pages]};
}
