import { h, hideTip, showTip } from "./dom.js";
import { clock, count, none, whole, bytes } from "./format.js";

// Plots are drawn in a square of this side, which the style stretches.
const side = 1000;
const canvas = (props, ...children) => h("svg", { viewBox: `0 0 ${side} ${side}`, preserveAspectRatio: "none", ...props }, children);

// An axis ends at a round number whose half is round too.
function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= n);
}

// A scale has its marks from the top down, and gives a value's height from 0 to 1.
function linear(values) {
  const top = roundUp(Math.max(2, ...values));
  return { marks: [top, top / 2, 0], heightOf: (value) => value / top };
}

// With this one, a spike does not flatten all else.
export function logarithmic(values, usual) {
  const powers = (values.length ? values : [usual]).map(Math.log10);
  const low = Math.floor(Math.min(...powers));
  const decades = Math.max(2, Math.ceil(Math.max(...powers)) - low);
  const step = Math.ceil(decades / 4);
  const steps = Math.ceil(decades / step);
  const marks = Array.from({ length: steps + 1 }, (_, i) => 10 ** (low + (steps - i) * step));
  return { marks, heightOf: (value) => (Math.log10(value) - low) / (steps * step) };
}

const yOf = (scale, value) => (side * (1 - scale.heightOf(value))).toFixed(1);

function frame(scale, format, props, drawing, labels) {
  const grid = scale.marks.map((mark) => h("line.grid", { x1: 0, x2: side, y1: yOf(scale, mark), y2: yOf(scale, mark) }));
  return h("div.plot", h("div.scale", scale.marks.map((mark) => h("span", format(mark)))), canvas({ role: "img", ...props }, grid, drawing), h("div.marks", labels));
}

function across(event) {
  const box = event.currentTarget.getBoundingClientRect();
  return Math.min(Math.max((event.clientX - box.left) / box.width, 0), 0.9999);
}

export const key = (color, ...label) => h("span.key", h("i", { class: color }), label);

// timePlot draws series of {name, color, value(point)}. A value of null is a gap.
// cursor is {time, move(time)}, which all plots share.
export function timePlot({ title, points, end, span, series, format, scaleFor = linear, stacked, cursor }) {
  const xOf = (time) => (side * (1 - (end - time) / span.length)).toFixed(1);
  const rows = points.map((point) => {
    let sum = 0;
    const values = series.map((s) => s.value(point));
    return { time: Date.parse(point.End), values, heights: stacked ? values.map((value) => (sum += value)) : values };
  }).filter((row) => row.time >= end - span.length);
  const scale = scaleFor(rows.flatMap((row) => row.heights).filter(Boolean));
  const at = (row, height) => `${xOf(row.time)} ${yOf(scale, height)}`;

  const curves = series.map((s, i) => {
    const has = (r) => rows[r]?.heights[i] != null;
    const line = rows.map((row, r) => (has(r) ? `${has(r - 1) ? "L" : "M"}${at(row, row.heights[i])}` : "")).join("");
    const dots = rows.map((row, r) => (has(r) && !has(r - 1) && !has(r + 1) ? `M${at(row, row.heights[i])}h0` : "")).join("");
    const floor = () => rows.map((row) => `L${at(row, row.heights[i - 1] ?? 0)}`).reverse().join("");
    return [stacked && h("path.area", { class: s.color, d: line + floor() }), h("path.line", { class: s.color, d: line }), h("path.line.dots", { class: s.color, d: dots })];
  });

  const onpointermove = (event) => {
    const time = end - (1 - across(event)) * span.length;
    const row = rows.reduce((best, other) => (Math.abs(other.time - time) < Math.abs(best.time - time) ? other : best), rows[0]);
    if (!row) return;
    cursor.move(row.time);
    showTip(event, h("b", clock(row.time, true)), series.map((s, i) => h("p", key(s.color, s.name), h("span", row.values[i] == null ? none : format(row.values[i])))));
  };
  const onpointerleave = () => {
    cursor.move(null);
    hideTip();
  };
  const marker = cursor.time > end - span.length && h("line.cursor", { x1: xOf(cursor.time), x2: xOf(cursor.time), y1: 0, y2: side });

  const labels = [];
  const offset = new Date(end).getTimezoneOffset() * 60e3;
  for (let time = end - ((end - offset) % span.tick); time > end - span.length; time -= span.tick) {
    labels.push(h("span", { style: `left:${xOf(time) / 10}%` }, clock(time)));
  }
  return frame(scale, format, { "aria-label": title, onpointermove, onpointerleave }, [curves.reverse(), marker], labels);
}

// One path holds any number of bars. Those too thin to have gaps touch.
function bars(indexes, total, heightOf) {
  const step = side / total;
  const gap = total > 160 ? 0 : step * 0.16;
  const bar = (i) => `M${(i * step + gap / 2).toFixed(2)} ${side}v${(-side * heightOf(i)).toFixed(1)}h${(step - gap).toFixed(2)}V${side}z`;
  return indexes.map(bar).join("");
}

export function profile(values) {
  const top = Math.max(1, ...values);
  return canvas({ class: "profile", "aria-hidden": true }, h("path.bar.c0", { d: bars([...values.keys()], values.length, (i) => Math.max(0.05, values[i] / top)) }));
}

// subTablePlot has a bar for each sub-table, in key order, and a line at their mean.
export function subTablePlot(subTables, colorOf) {
  const known = subTables.filter((s) => s.Known);
  const scale = linear(known.map((s) => s.Rows));
  const mean = yOf(scale, known.reduce((sum, s) => sum + s.Rows, 0) / Math.max(1, known.length));
  const byColor = Map.groupBy(subTables.keys(), (i) => colorOf(subTables[i]));
  const onpointermove = (event) => {
    const s = subTables[Math.floor(across(event) * subTables.length)];
    showTip(event, h("b", s.Name), h("p", s.Keys), h("p", key(colorOf(s), `${s.Node} on ${s.Server}`)),
      h("p", s.Known ? `${whole(s.Rows)} rows, ${bytes(s.Bytes)}` : "size unknown"));
  };
  const drawing = [
    [...byColor].map(([color, indexes]) => h("path.bar", { class: color, d: bars(indexes, subTables.length, (i) => scale.heightOf(subTables[i].Rows)) })),
    h("line.cursor", { x1: 0, x2: side, y1: mean, y2: mean }),
  ];
  const ends = [h("span.first", subTables[0].Name), subTables.length > 1 && h("span.last", subTables.at(-1).Name)];
  return frame(scale, count, { "aria-label": "Rows in each sub-table", onpointermove, onpointerleave: hideTip }, drawing, ends);
}
