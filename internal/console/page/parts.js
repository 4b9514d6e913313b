// Pieces that several views use. view is what the reader has chosen, and view.set() changes it.
import { h } from "./dom.js";
import { none, whole } from "./format.js";

export function card(title, aside, ...body) {
  return h("section.card", h("header", h("h2", title), aside && h("div.aside", aside)), body);
}

export const empty = (text) => h("p.empty", text);

export const badge = (tone, text) => h("span.badge", { class: tone }, text);

export function gauge(fraction, tone) {
  return h("span.gauge", { class: tone }, h("i", { style: `width:${(Math.min(1, fraction) * 100).toFixed(1)}%` }));
}

// Zeros fade, so that the eye finds the rest.
export const figure = (value, format, tone) => (value ? h("span", { class: tone }, format(value)) : h("span.faint", none));

export function choice(label, options, chosen, choose) {
  return h("div.choice", { role: "group", "aria-label": label }, options.map((option) =>
    h("button", { "aria-pressed": String(option === chosen), onclick: () => choose(option) }, option)));
}

export function filterBox(view, placeholder) {
  return h("input", { type: "search", placeholder, "aria-label": placeholder, value: view.filter, oninput: (event) => view.set({ filter: event.target.value }) });
}

export const matches = (view, ...texts) => texts.some((text) => text.toLowerCase().includes(view.filter.trim().toLowerCase()));

// table takes columns of {title, hint, cell(row), by(row), kind}. Those with by can be sorted: text
// ascending, and numbers descending. It shows the first rows until the reader asks for more.
export function table(view, { name, columns, rows, order, first = 50, rowProps = () => ({}), nothing }) {
  if (rows.length === 0) return empty(nothing);
  const sorted = columns.find((column) => column.title === (view.orders[name] ?? order));
  if (sorted) {
    const compare = sorted.kind === "number" ? (a, b) => b - a : new Intl.Collator("en", { numeric: true }).compare;
    rows = [...rows].sort((a, b) => compare(sorted.by(a), sorted.by(b)));
  }
  const heading = (column) => h("th", {
    class: column.kind, title: column.hint, "aria-sort": column === sorted && (column.kind === "number" ? "descending" : "ascending"),
  }, column.by ? h("button", { onclick: () => view.set({ orders: { ...view.orders, [name]: column.title } }) }, column.title) : column.title);
  const shown = view.lengths[name] ?? first;
  return [
    h("div.scroll", h("table", { "data-name": name }, h("thead", h("tr", columns.map(heading))), h("tbody", rows.slice(0, shown).map((row) =>
      h("tr", rowProps(row), columns.map((column) => h("td", { class: column.kind }, column.cell(row)))))))),
    rows.length > shown && h("button.more", { onclick: () => view.set({ lengths: { ...view.lengths, [name]: shown + 250 } }) },
      `Show more (${whole(shown)} of ${whole(rows.length)})`),
  ];
}

export const numberColumn = (title, by, format, { hint, tone } = {}) =>
  ({ title, by, hint, kind: "number", cell: (row) => figure(by(row), format, tone) });

export const textColumn = (title, by) => ({ title, by, cell: by });

export const link = (page, params = {}) => `#${page}?${new URLSearchParams(params)}`;
