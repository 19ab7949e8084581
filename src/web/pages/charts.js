// Draws the charts of a figure over time, with Chart.js.
import {fill, h} from "./dom.js";
import {card} from "./components.js";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function restyleCharts() {
  for (const chart of Object.values(window.Chart?.instances ?? {})) chart.update();
}

function configuration({tone, label, limitLabel, formatX, formatY}) {
  const line = {pointRadius: 0, pointHoverRadius: 3, data: []};
  const ticks = {color: () => colour("dim"), font: {size: 11, family: getComputedStyle(document.body).fontFamily}};
  return {
    type: "line",
    data: {datasets: [
      {...line, label, borderWidth: 1.75, fill: true, borderColor: () => colour(tone), backgroundColor: () => `${colour(tone)}26`},
      {...line, label: limitLabel, borderWidth: 1, borderDash: [4, 4], borderColor: () => colour("dim")},
    ]},
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: {mode: "index", intersect: false},
      plugins: {legend: {display: false}, tooltip: {displayColors: false, callbacks: {
        title: ([item]) => formatX(item.parsed.x),
        label: (item) => `${item.dataset.label}: ${formatY(item.parsed.y)}`,
      }}},
      scales: {
        x: {type: "linear", grid: {display: false, drawBorder: false}, ticks: {...ticks, maxRotation: 0, align: "inner", callback: formatX},
          afterBuildTicks: endsAndMiddle},
        y: {min: 0, grid: {color: () => colour("line"), drawBorder: false, drawTicks: false}, ticks: {...ticks, padding: 6, callback: formatY}},
      },
    },
  };
}

// Rounds up to a number whose half is round too, because the axis has a tick at the half.
function roundedUp(number, base) {
  const unit = base ** Math.floor(Math.log(Math.max(number, 2)) / Math.log(base));
  return unit * [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * unit >= number && (step * unit) % 2 === 0);
}

function endsAndMiddle(axis) {
  axis.ticks = [axis.min, (axis.min + axis.max) / 2, axis.max].map((value) => ({value}));
}

// Returns a card with a large figure, and under the figure a curve against a dashed limit. Update the card with its
// draw() method, whose `points` are {x, y}.
export function chartCard(view, settings) {
  const figure = h("p.figure", "–");
  const canvas = h("canvas", {role: "img", "aria-label": `${settings.title} over time`});
  const element = card(settings.title, [figure,
    window.Chart ? h(".plot", canvas) : h("p.dim", "This build has no chart library: libjs-chart.js was missing.")]);
  let chart = null;
  view.onClose(() => chart?.destroy());
  element.draw = ({value, note, points, limit}) => {
    fill(figure, value, h("span.dim", note));
    if (!window.Chart) return;
    chart ??= new window.Chart(canvas, configuration(settings));
    const peak = Math.max(limit ?? 0, ...points.map(({y}) => y));
    const top = peak > 1.02 * limit || !limit ? roundedUp(peak, settings.tone === "memory" ? 2 : 10) : limit;
    chart.data.datasets[0].data = points;
    chart.data.datasets[1].data = limit ? points.map(({x}) => ({x, y: limit})) : [];
    Object.assign(chart.options.scales.x, {min: points[0]?.x ?? 0, max: points.at(-1)?.x ?? 1});
    Object.assign(chart.options.scales.y, {max: 1.04 * top, afterBuildTicks: (axis) => {
      axis.ticks = [0, top / 2, top].map((tick) => ({value: tick}));
    }});
    chart.update();
  };
  return element;
}
