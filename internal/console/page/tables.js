import { h } from "./dom.js";
import { between, bytes, count, none, percent, plural, whole } from "./format.js";
import { badge, card, empty, figure, filterBox, gauge, link, matches, numberColumn, table, textColumn } from "./parts.js";
import { key, profile, subTablePlot } from "./plot.js";

const colors = 6;

export const tenantsWithTables = (state) => state.Tenants.filter((tenant) => tenant.Tables > 0);

// Only a hash rule promises even sub-tables, and small ones are uneven by chance.
function skew(t) {
  const uneven = t.Kind === "hash" && t.Skew >= 2 && Math.max(...t.Profile) >= 500;
  const text = (value) => `${value.toFixed(1)}×`;
  return uneven ? badge("warn", text(t.Skew)) : figure(t.Skew, text);
}

function used(usages) {
  if (usages.length === 0) return h("span.faint", none);
  const most = usages.reduce((a, b) => (b.Used > a.Used ? b : a));
  return h("span.beside", { title: `Of its ${most.What}` }, percent(most.Used), gauge(most.Used, most.Used >= 0.8 && "warn"));
}

function list(state, view, all) {
  const usages = (t) => state.Usage.filter((usage) => usage.Schema === all.Tenant && usage.Table === t.Name);
  const measured = all.Measured ? `The servers’ estimates, ${between(all.Measured, state.At)} old` : "Asking the servers for sizes…";
  return card(all.Tenant, measured, all.Problems.map((problem) => h("p.alert.warn", `No sizes from ${problem}`)), table(view, {
    name: "tables", rows: all.Tables, first: 12, nothing: "All its tables have been dropped.",
    rowProps: (t) => ({ class: t.Name === all.Shown ? "chosen" : null }),
    columns: [
      { title: "Table", by: (t) => t.Name, cell: (t) => h("a", { href: link("tables", { tenant: all.Tenant, table: t.Name }) }, h("b", t.Name)) },
      { title: "Rule", by: (t) => t.Kind, cell: (t) => h("span", { title: t.Rule }, t.Kind, t.Key && h("span.faint", ` by ${t.Key}`)) },
      { title: "Spread", cell: (t) => profile(t.Profile) },
      numberColumn("Sub-tables", (t) => t.SubTables, whole),
      numberColumn("Rows", (t) => t.Rows, count),
      numberColumn("Size", (t) => t.Bytes, bytes, { hint: "Data and indexes" }),
      { title: "Skew", kind: "number", hint: "The rows of the largest sub-table over the mean", by: (t) => t.Skew, cell: skew },
      { title: "Used", kind: "number", hint: "Of its rule’s keys or its ids, whichever is fuller", cell: (t) => used(usages(t)) },
    ],
  }));
}

function detail(view, { Shown, SubTables }) {
  const byServer = Map.groupBy(SubTables, (s) => s.Server);
  const servers = [...byServer.keys()];
  const colorOf = (s) => `c${servers.indexOf(s.Server) % colors}`;
  const rowsOf = (subTables) => subTables.reduce((sum, s) => sum + s.Rows, 0);
  const rows = rowsOf(SubTables) || 1;
  const legend = [...byServer].map(([server, own]) => key(colorOf(own[0]), `${server} ${percent(rowsOf(own) / rows)}`));
  return card(`Rows in the ${plural(SubTables.length, "sub-table")} of ${Shown}`, legend, h("div.padded", subTablePlot(SubTables, colorOf)), table(view, {
    name: "subTables", rows: SubTables, order: "Rows", first: 10,
    columns: [
      textColumn("Sub-table", (s) => s.Name),
      textColumn("Holds", (s) => s.Keys),
      textColumn("Node", (s) => s.Node),
      { title: "Server", by: (s) => s.Server, cell: (s) => key(colorOf(s), s.Server) },
      { title: "Rows", kind: "number", by: (s) => s.Rows, cell: (s) => (s.Known ? whole(s.Rows) : h("span.faint", "unknown")) },
      numberColumn("Share", (s) => s.Rows / rows, percent),
      numberColumn("Size", (s) => s.Bytes, bytes),
    ],
  }));
}

export function tables(state, view, { tables: all }) {
  const tenants = tenantsWithTables(state);
  if (tenants.length === 0) return card("Tables", null, empty("No tenant has a sharded or global table."));
  const entry = (tenant) => h("a", { href: link("tables", { tenant: tenant.Name }), "aria-current": tenant.Name === all?.Tenant && "true" },
    h("span", tenant.Name), h("span.faint", whole(tenant.Tables)));
  return h("div.split",
    h("nav.card.picker", { "aria-label": "Tenants" }, filterBox(view, "Filter tenants"), h("div", tenants.filter((tenant) => matches(view, tenant.Name)).map(entry))),
    h("div.stack", all && [list(state, view, all), all.SubTables.length > 0 && detail(view, all)]));
}
