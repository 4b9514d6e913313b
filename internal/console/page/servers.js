import { h } from "./dom.js";
import { count, duration, plural, whole } from "./format.js";
import { badge, card, filterBox, gauge, link, matches, numberColumn, table, textColumn } from "./parts.js";

const tones = { up: "good", down: "bad", starting: "idle", unused: "idle" };
const toneOf = (server) => tones[server.State] ?? "warn";

// The lag of a replica that does not answer, or does not replicate, is only its last known one.
const hasLag = (server) => server.Role === "replica" && ["up", "lagging"].includes(server.State);
const lag = (server) => (server.Lag >= 1e7 ? `${duration(server.Lag)} behind` : "no lag");

function serverBox(server, pools, pace) {
  const own = pools.filter((pool) => pool.Server === server.Name);
  const sum = (field) => own.reduce((total, pool) => total + pool[field], 0);
  const nodes = own.length > 3 ? plural(own.length, "node") : own.map((pool) => pool.Node).join(", ");
  const facts = server.Role === "primary" ? [nodes, server.Version] : [`weight ${server.Weight}`, hasLag(server) && lag(server)];
  if (server.State === "up") facts.push(`answers in ${duration(server.ResponseTime)}`);
  if (server.State === "up" && pace >= 0 && pace < Infinity) facts.push(`${count(pace)} statements/s`);
  facts.push(server.Reason);
  const waiting = sum("Waiting");
  return h("div.server", { class: server.Role, title: server.Reason || null },
    h("i.dot", { class: toneOf(server) }),
    h("p", h("b", server.Name), h("span.faint", ` ${server.Role} · ${server.Address}`)),
    server.State === "up"
      ? h("span.beside.faint", { title: "Pooled connections in use" }, waiting ? h("span.warn", `${waiting} waiting`) : `${sum("Lent")} / ${sum("Limit")}`, gauge(sum("Lent") / sum("Limit"), waiting > 0 && "warn"))
      : badge(toneOf(server), server.State),
    h("p.note", facts.filter(Boolean).join(" · ")));
}

export function topology({ At, Servers, Pools }, earlier) {
  const before = new Map(earlier?.Servers.map((server) => [server.Name, server.Statements]));
  const paceOf = (server) => Math.round((1000 * (server.Statements - before.get(server.Name))) / (Date.parse(At) - Date.parse(earlier?.At)));
  const hosts = [...Map.groupBy(Servers, (server) => server.Primary).values()];
  return card("Topology", h("a", { href: link("servers") }, "Servers and pools"),
    h("div.hosts", hosts.map((servers) => h("div.host", servers.map((server) => serverBox(server, Pools, paceOf(server)))))));
}

export function servers(state, view) {
  return [
    card("Servers", null, table(view, {
      name: "servers", rows: state.Servers, nothing: "No server is configured.",
      columns: [
        { title: "Server", cell: (s) => (s.Role === "primary" ? h("b", s.Name) : [h("span.faint", "└ "), s.Name]) },
        textColumn("Address", (s) => s.Address),
        textColumn("Version", (s) => s.Version),
        { title: "State", kind: "wide", cell: (s) => [badge(toneOf(s), s.State), h("span.faint", ` ${s.Reason}`)] },
        numberColumn("Lag", (s) => (hasLag(s) ? s.Lag : 0), duration),
        numberColumn("Answers in", (s) => (s.State === "down" ? 0 : s.ResponseTime), duration),
        numberColumn("Connections", (s) => s.Connections, whole),
        numberColumn("Statements", (s) => s.Statements, count),
        numberColumn("Outages", (s) => s.Outages, whole, { tone: "warn" }),
      ],
    })),
    card("Pools", filterBox(view, "Filter by node or server"), table(view, {
      name: "pools", order: "Open", first: 25, nothing: "No such pool.",
      rows: state.Pools.filter((pool) => matches(view, pool.Node, pool.Database, pool.Server)),
      columns: [
        { title: "Node", by: (pool) => pool.Node, cell: (pool) => h("b", pool.Node) },
        textColumn("Database", (pool) => pool.Database),
        textColumn("Server", (pool) => pool.Server),
        {
          title: "In use", kind: "number", by: (pool) => pool.Lent / pool.Limit,
          cell: (pool) => h("span.beside", `${pool.Lent} / ${pool.Limit}`, gauge(pool.Lent / pool.Limit, pool.Waiting > 0 && "warn")),
        },
        numberColumn("Open", (pool) => pool.Open, whole),
        numberColumn("Waiting", (pool) => pool.Waiting, whole, { tone: "warn" }),
        numberColumn("Have waited", (pool) => pool.Waits, count),
        numberColumn("Timed out", (pool) => pool.Timeouts, count, { tone: "bad" }),
      ],
    })),
  ];
}
