import { h } from "./dom.js";
import { count, duration, perSecond, whole } from "./format.js";
import { card, filterBox, gauge, link, matches, numberColumn, table, textColumn } from "./parts.js";

const pace = (tenant) => perSecond(tenant.Traffic);

export function tenants(state, view) {
  const busiest = Math.max(1, ...state.Tenants.map(pace));
  const linked = (page, column) => ({ ...column, cell: (t) => (column.by(t) ? h("a", { href: link(page, { tenant: t.Name }) }, column.cell(t)) : column.cell(t)) });
  return [
    card("Tenants", filterBox(view, "Filter tenants and users"), table(view, {
      name: "tenants", order: "Statements", first: 25, nothing: "No such tenant.",
      rows: state.Tenants.filter((t) => matches(view, t.Name)),
      columns: [
        { title: "Schema", by: (t) => t.Name, cell: (t) => h("b", t.Name) },
        { title: "Statements/s", kind: "number", by: pace, cell: (t) => h("span.beside", count(pace(t)), gauge(pace(t) / busiest)) },
        numberColumn("Writes/s", (t) => t.Traffic.Writes, count),
        numberColumn("Errors/s", (t) => t.Traffic.Errors, count, { tone: "bad" }),
        numberColumn("Median", (t) => t.Traffic.P50, duration),
        numberColumn("99th", (t) => t.Traffic.P99, duration),
        numberColumn("Clients", (t) => t.Clients, whole, { hint: "Those whose default database it is" }),
        linked("statements", numberColumn("Statements", (t) => t.Statements, count, { hint: "Since the hub started" })),
        numberColumn("Errors", (t) => t.Errors, count, { hint: "Since the hub started" }),
        linked("tables", numberColumn("Tables", (t) => t.Tables, whole, { hint: "Sharded and global" })),
        numberColumn("Sub-tables", (t) => t.SubTables, whole),
      ],
    })),
    card("Users", null, table(view, {
      name: "users", order: "Connected", first: 10, nothing: "No such user.",
      rows: state.Users.filter((user) => matches(view, user.Name, ...user.Schemas)),
      columns: [
        { title: "User", by: (user) => user.Name, cell: (user) => h("b", user.Name) },
        { ...textColumn("Schemas", (user) => user.Schemas.join(", ")), kind: "wide" },
        numberColumn("Connected", (user) => user.Clients.Connected, whole),
        numberColumn("Limit", (user) => user.Clients.Limit, whole, { hint: "maxConnections" }),
        numberColumn("Running", (user) => user.Clients.Running, whole),
        numberColumn("In a transaction", (user) => user.Clients.InTransaction, whole),
      ],
    })),
  ];
}
