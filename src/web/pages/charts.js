// Draws figures over time. The charts are plain SVG, so they need no library on any system.
import {fill, h} from "./dom.js";
import {card} from "./components.js";

// The drawing is this wide and this high, and is stretched to fit its card.
const SIDE = 1000;
const BAR_GAP = 0.16;

// Rounds up to a number whose half is round too, because the axis has a tick at the half.
function roundedUp(number, base) {
  const unit = base ** Math.floor(Math.log(number) / Math.log(base));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= number * 0.9999);
}

function curve(spots) {
  const line = `M${spots.map((spot) => spot.join(" ")).join("L")}`;
  return [h("path.area", {d: `${line}V${SIDE}H${spots[0][0]}z`}), h("path.line", {d: line})];
}

function bars(spots) {
  const width = SIDE / spots.length;
  return h("path.bars", {d: spots.map(([, y], i) => `M${(i + BAR_GAP / 2) * width} ${SIDE}V${y}h${(1 - BAR_GAP) * width}V${SIDE}z`).join("")});
}

// Returns a card with a large figure, and under the figure its history against a dashed limit. `lines` are
// {label, tone}. Update the card with draw(), whose `xs` are the times and whose `ys` have a list for each line.
// `floor` is the least that the top of the axis may be.
export function chartCard({title, lines, limitLabel, formatX, formatY, base = 10, floor = 2, asBars = false}) {
  const figure = h("p.figure", "–");
  const [yAxis, drawing, cursor, xAxis] = [h(".y-axis"), h(".drawing"), h(".cursor", {hidden: "hidden"}), h(".x-axis")];
  const surface = h(".surface", drawing, cursor);
  const element = card(title, [figure, h(".plot", {role: "img", "aria-label": `${title} over time`}, yAxis, surface, xAxis)],
    lines.length > 1 && h(".row.legend.end", lines.map(({label, tone}) => h(`span.${tone}`, label))));
  let shown = null;
  const placeOf = (i) => (asBars ? (i + 0.5) / shown.xs.length : (shown.xs[i] - shown.xs[0]) / (shown.xs.at(-1) - shown.xs[0] || 1));

  surface.onpointerleave = () => {
    cursor.hidden = true;
  };
  surface.onpointermove = (event) => {
    if (!shown) return;
    const box = surface.getBoundingClientRect();
    const distances = shown.xs.map((_, i) => Math.abs(placeOf(i) - (event.clientX - box.left) / box.width));
    const i = distances.indexOf(Math.min(...distances));
    cursor.hidden = false;
    cursor.style.left = `${100 * placeOf(i)}%`;
    fill(cursor, h(`.tip.${placeOf(i) > 0.5 ? "left" : "right"}`, h("strong", formatX(shown.xs[i], true)),
      lines.map(({label}, line) => h("p", `${label}: ${formatY(shown.ys[line][i])}`)), shown.limit > 0 && h("p.dim", `${limitLabel}: ${formatY(shown.limit)}`)));
  };

  element.draw = ({value, note, xs, ys, limit}) => {
    shown = {xs, ys, limit};
    const peak = Math.max(0, ...ys.flat());
    const top = limit && peak <= 1.02 * limit ? limit : roundedUp(Math.max(peak, floor) || 1, base);
    const heightOf = (y) => Math.round(SIDE * (1 - Math.min(y / top, 1)));
    fill(figure, value, h("span.dim", note));
    fill(yAxis, [top, top / 2, 0].map((y) => h("span", formatY(y))));
    fill(xAxis, [xs[0], (xs[0] + xs.at(-1)) / 2, xs.at(-1)].map((x) => h("span", formatX(x))));
    fill(drawing, h("svg", {viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none"},
      h("path.rule", {d: [0, SIDE / 2, SIDE].map((y) => `M0 ${y}H${SIDE}`).join("")}),
      lines.map(({tone}, line) => h(`g.${tone}`, (asBars ? bars : curve)(ys[line].map((y, i) => [Math.round(SIDE * placeOf(i)), heightOf(y)])))),
      limit > 0 && h("path.limit", {d: `M0 ${heightOf(limit)}H${SIDE}`})));
  };
  return element;
}
