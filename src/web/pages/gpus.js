// The overview's card of GPUs: how many of each model are free, who holds the others, and a map of them all.
import {nodePath, withQuery} from "./api.js";
import {card, meter} from "./components.js";
import {fill, h} from "./dom.js";
import {count, counted, words} from "./format.js";

const MAX_NAMED_NODES = 120;
// theme.css has this many colours for holders. The users who hold fewer GPUs share one more.
const COLOURS = 7;
const PRIVATE = "";

function modelFigure({model, free, held, unavailable}) {
  const total = free + held + unavailable;
  return h(".model", h("h3", model), h("p.figure", count(free), h("span.dim", `free of ${count(total)}`)),
    meter([["gpu", held], ["neutral", unavailable]], total),
    h("p.dim", `${count(held)} held`, unavailable > 0 && `, ${count(unavailable)} unavailable`));
}

// Returns [user, count] pairs, with the largest count first. A shared GPU counts for each of its users.
function tally(nodes, usersOf) {
  const counts = new Map();
  for (const user of nodes.flatMap((node) => node.gpus.flatMap(usersOf))) counts.set(user, (counts.get(user) ?? 0) + 1);
  return [...counts].sort(([a, many], [b, more]) => more - many || a.localeCompare(b));
}

function gpuMap({models, nodes, jobs}, showsAll, showAll) {
  const jobsById = new Map(jobs.map((job) => [job.id, job]));
  const usersOf = (gpu) => [...new Set(gpu.jobs.map((id) => jobsById.get(id)?.user ?? PRIVATE))];
  const holders = tally(nodes, usersOf);
  // The colours go by name, so that they stay put while the counts change.
  const coloured = holders.map(([user]) => user).filter(Boolean).slice(0, COLOURS).sort();
  const toneOf = (user) => (coloured.includes(user) ? `holder-${coloured.indexOf(user)}` : "holder-other");
  const describe = (gpu) => gpu.jobs.map((id) => jobsById.get(id)).map((job) => (job ? `${job.user}, ${job.job} ${job.name}` : "another user's job")).join("; ")
    || (gpu.state === "in_service" ? gpu.standing : words(gpu.state).toLowerCase());
  const cell = (node) => (gpu, number) => h(`i.${gpu.jobs.length ? toneOf(usersOf(gpu)[0]) : ["faulty", "missing"].includes(gpu.state) ? "faulty" : gpu.standing}`,
    {title: `${node.node} GPU ${number}, ${models[gpu.model].model}: ${describe(gpu)}${gpu.busy_percent === null ? "" : `, ${gpu.busy_percent}% busy`}`});
  const named = nodes.length <= MAX_NAMED_NODES;
  const listed = showsAll ? holders : holders.slice(0, COLOURS);
  return h(".stack", h(".models", models.map(modelFigure)),
    h(named ? ".gpu-map" : ".gpu-map.dense", nodes.map((node) => h("a", {href: nodePath(node.node), "aria-label": node.node, tabindex: !named && -1},
      named && h("span", node.node), h(".cells", node.gpus.map(cell(node)))))),
    h(".row.holders", listed.map(([user, amount]) => h(user ? "a" : "span", {href: user && withQuery("/jobs", {user, state: "running", sort: "gpus"})},
      h(`i.${toneOf(user)}`), user || "Other users", h("strong", count(amount)))),
    holders.length > listed.length && h("button.quiet", {onclick: showAll}, counted(holders.length - listed.length, "more user")),
    h(".row.end.dim", ["free", "unavailable", "faulty"].map((standing) => h("span", h(`i.${standing}`), words(standing))))));
}

export function gpusCard(view) {
  const element = card("Who holds the GPUs");
  let showsAll = false;
  const showAll = () => {
    showsAll = true;
    view.refresh();
  };
  view.every(3000, async () => {
    const map = await view.get("/gpus");
    fill(element.body, map.nodes.length > 0 && gpuMap(map, showsAll, showAll));
  });
  return element;
}
