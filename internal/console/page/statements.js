import { h } from "./dom.js";
import { count, duration, percent, whole } from "./format.js";
import { card, figure, filterBox, gauge, link, matches, numberColumn, table, textColumn } from "./parts.js";

function shapeColumns(shapes, view) {
  const idle = 1e-7; // a load only ever fades
  const load = shapes.reduce((sum, shape) => sum + shape.Load, 0);
  const share = (shape) => (shape.Load > idle ? shape.Load / load : 0);
  const id = (shape) => `${shape.Schema} ${shape.Text}`;
  return [
    {
      title: "Statement", kind: "wide", cell: (shape) => h("code", {
        class: view.opened === id(shape) ? "opened" : null, title: "Click to see all of it",
        onclick: () => getSelection().isCollapsed && view.set({ opened: view.opened === id(shape) ? null : id(shape) }),
      }, shape.Text),
    },
    textColumn("Tenant", (shape) => shape.Schema),
    {
      title: "Share now", kind: "number", hint: "Its part of the time that these statements took in about the last half minute",
      by: (shape) => shape.Load, cell: (shape) => h("span.beside", figure(share(shape), percent), gauge(share(shape))),
    },
    numberColumn("Total time", (shape) => shape.Time, duration),
    numberColumn("Calls", (shape) => shape.Calls, count),
    numberColumn("Mean", (shape) => shape.Time / shape.Calls, duration),
    { ...numberColumn("Slowest", (shape) => shape.Slowest, duration), detail: true },
    { ...numberColumn("Rows", (shape) => shape.Rows / shape.Calls, count, { hint: "Returned or changed, in one call" }), detail: true },
    numberColumn("Servers", (shape) => shape.Servers, count, { hint: "Reached by one call, on average" }),
    numberColumn("Sub-tables", (shape) => shape.SubTables, (n) => (n < 100 ? count(n) : whole(Math.round(n))), { hint: "Reached by one call, on average" }),
    numberColumn("Errors", (shape) => shape.Errors, count, { tone: "bad" }),
  ];
}

export function costliest(state, view) {
  return card("Costliest statements", h("a", { href: link("statements") }, "All statements"), table(view, {
    name: "costliest", order: "Share now", nothing: "No statement has run yet.",
    columns: shapeColumns(state.Shapes, view).filter((column) => !column.detail),
    rows: [...state.Shapes].sort((a, b) => b.Load - a.Load).slice(0, 5),
  }));
}

export function statements(state, view, { ownShapes }) {
  const tenant = view.params.get("tenant");
  const shapes = tenant ? ownShapes.filter((shape) => shape.Schema === tenant) : state.Shapes;
  return card(tenant ? `Costliest statements of ${tenant}` : "Costliest statements", filterBox(view, "Filter by text or tenant"), table(view, {
    name: "statements", order: "Total time", columns: shapeColumns(shapes, view), nothing: "No such statement is among the costliest.",
    rows: shapes.filter((shape) => matches(view, shape.Text, shape.Schema)),
  }));
}
