// Draws a job's dependencies as a graph from left to right, with the job itself last.
import {jobPath} from "./api.js";
import {h} from "./dom.js";
import {labelAndTone} from "./components.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y, MARGIN] = [170, 46, 90, 14, 3];
const VERDICT_TONES = {open: "neutral", met: "good", failed: "bad"};

// Each job is placed one column to the left of the leftmost job that waits for it. The number of passes is bounded,
// in case the dependencies form a cycle.
function place(jobs, edges) {
  const depths = new Map(jobs.map(({job}) => [job, 0]));
  for (let pass = 0; pass < jobs.length; pass++) {
    for (const edge of edges) {
      depths.set(edge.waits_for, Math.min(Math.max(depths.get(edge.waits_for), depths.get(edge.job) + 1), jobs.length));
    }
  }
  const levels = [...new Set(depths.values())].sort((a, b) => b - a);
  const columns = levels.map((depth) => jobs.filter(({job}) => depths.get(job) === depth));
  const rows = Math.max(...columns.map((column) => column.length));
  const places = new Map(columns.flatMap((column, x) => column.map(({job}, y) => [job,
    {x: MARGIN + x * (WIDTH + GAP_X), y: MARGIN + (y + (rows - column.length) / 2) * (HEIGHT + GAP_Y)}])));
  return {places, width: columns.length * (WIDTH + GAP_X) - GAP_X + 2 * MARGIN, height: rows * (HEIGHT + GAP_Y) - GAP_Y + 2 * MARGIN};
}

function arrow(edge, from, to) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 2, to.y + HEIGHT / 2];
  const bend = x2 - GAP_X / 3;
  return h(`g.${VERDICT_TONES[edge.verdict]}`, h("path", {d: `M${x1} ${y1}H${x1 + 30}C${bend} ${y1} ${bend} ${y2} ${x2 - 8} ${y2}H${x2}m-5 -4l5 4l-5 4`}),
    h("text.note", {x: x1 + 6, y: y1 - 6}, edge.kind));
}

function box(job, {x, y}) {
  const [state, tone] = labelAndTone(job);
  const label = `${job.job} ${job.name}`;
  return h(`svg:a.${tone}`, {href: jobPath(job.job)}, h("title", label), h("rect", {x, y, width: WIDTH, height: HEIGHT, rx: 8}),
    h("text", {x: x + 11, y: y + 19}, label.length > 21 ? `${label.slice(0, 20)}…` : label), h("text.note", {x: x + 11, y: y + 36}, state));
}

export function dependencyGraph({jobs, edges, cut_short: cutShort}) {
  const known = edges.filter((edge) => jobs.some(({job}) => job === edge.waits_for));
  if (!known.length) return null;
  const {places, width, height} = place(jobs, known);
  return [h(".scroll", h("svg.graph", {width, height}, known.map((edge) => arrow(edge, places.get(edge.waits_for), places.get(edge.job))),
    jobs.map((job) => box(job, places.get(job.job))))), cutShort && h("p.dim", `Only the nearest ${jobs.length} jobs are shown.`)];
}
