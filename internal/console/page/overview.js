import { h } from "./dom.js";
import { between, count, duration, none, percent, perSecond, whole } from "./format.js";
import { badge, card, choice, gauge, numberColumn, table, textColumn } from "./parts.js";
import { key, logarithmic, timePlot } from "./plot.js";
import { topology } from "./servers.js";
import { costliest } from "./statements.js";

const minute = 60e3;

// The lengths of history that the hub keeps, and the time between the marks on their axes.
export const spans = {
  "5m": { length: 5 * minute, tick: minute },
  "1h": { length: 60 * minute, tick: 15 * minute },
  "24h": { length: 1440 * minute, tick: 360 * minute },
};

const firstAlerts = 5;

function alerts({ Alerts }, view) {
  const shown = view.lengths.alerts ?? firstAlerts;
  return Alerts.length > 0 && h("div.alerts",
    Alerts.slice(0, shown).map((alert) => h("p.alert", { class: alert.Urgent ? "bad" : "warn" }, alert.Text)),
    Alerts.length > shown && h("button.more", { onclick: () => view.set({ lengths: { ...view.lengths, alerts: Infinity } }) }, `Show all ${Alerts.length} problems`));
}

function summary(state, view) {
  const fact = (value, text) => h("span", h("b", value), ` ${text}`);
  const { Connected, Running, InTransaction } = state.Clients;
  return h("div.summary",
    fact(whole(Connected), Connected === 1 ? "client" : "clients"), fact(whole(Running), "running"), fact(whole(InTransaction), "in a transaction"),
    fact(whole(state.InDoubt.length), "in doubt"), fact(count(state.RefusedLogins), "logins refused"), fact(count(state.Blacklisted), "blacklisted"),
    choice("Length of the plots", Object.keys(spans), view.span, (span) => view.set({ span })));
}

function plots(state, view, points) {
  const now = state.Traffic;
  const shared = { points, end: Date.parse(state.At), span: spans[view.span], cursor: { time: view.cursor, move: (cursor) => view.set({ cursor }) } };
  const plot = (title, [figure, unit], options) => card(title, options.aside ?? options.series.map((s) => key(s.color, s.name)),
    h("div.padded", h("p.headline", h("b", figure), unit), timePlot({ title, ...shared, ...options })));
  const series = (name, color, field) => ({ name, color, value: (point) => point[field] });
  const quantile = (name, color, field) => ({ name, color, value: (point) => point[field] || null });
  const busy = perSecond(now) > 0;
  return h("div.row",
    plot("Throughput", [count(perSecond(now)), "statements a second"], {
      format: count, stacked: true, series: [series("reads", "c0", "Reads"), series("writes", "c1", "Writes"), series("other", "c5", "Others")],
    }),
    plot("Latency", busy ? [duration(now.P50), `median, 99% within ${duration(now.P99)}`] : [none, "no statements just now"], {
      format: duration, scaleFor: (values) => logarithmic(values, 1e5), series: [quantile("median", "c0", "P50"), quantile("95th", "c2", "P95"), quantile("99th", "c3", "P99")],
    }),
    plot("Errors", [count(now.Errors), now.Errors ? `a second, ${percent(now.Errors / perSecond(now))} of statements` : "a second"], {
      format: count, stacked: true, series: [series("errors", points.some((point) => point.Errors) ? "bad" : "idle", "Errors")],
      aside: state.ErrorCodes.slice(0, 3).map(({ Code, Count }) => h("span", { title: `Error ${Code}, since the hub started` }, `${count(Count)} × `, h("b", Code ? `#${Code}` : "other"))),
    }));
}

function inDoubt(state, view) {
  return state.InDoubt.length > 0 && card("Transactions in doubt", "The hub settles them once it can reach their servers", table(view, {
    name: "inDoubt", rows: state.InDoubt, first: 10,
    columns: [
      textColumn("Server", (doubt) => doubt.Server),
      { title: "XID", cell: (doubt) => h("code", doubt.XID) },
      { title: "For", kind: "number", cell: (doubt) => between(doubt.Since, state.At) },
      { title: "Last attempt", kind: "wide", cell: (doubt) => doubt.Problem },
    ],
  }));
}

const moveTones = { following: "good", copying: "c0", retrying: "warn", paused: "warn", repairing: "c0" };

function moves({ Moves }, view) {
  const copied = (move) => (move.Phase === "copying" ? Math.min(0.99, move.Copied / Math.max(1, move.Estimated)) : null);
  return Moves.length > 0 && card("Moves", null, table(view, {
    name: "moves", rows: Moves, first: 10,
    columns: [
      { title: "Table", cell: (move) => h("b", `${move.Schema}.${move.Table}`) },
      { title: "Move", cell: (move) => [move.Kind, h("span.faint", ` ${move.From} → ${move.To}`)] },
      { title: "Phase", kind: "wide", cell: (move) => [badge(moveTones[move.Phase] ?? "idle", move.Phase), h("span.faint", ` ${move.Cause}`)] },
      { title: "Progress", kind: "number", cell: (move) => copied(move) !== null && h("span.beside", percent(copied(move)), gauge(copied(move))) },
      numberColumn("Rows copied", (move) => move.Copied, count),
      numberColumn("Changes followed", (move) => move.Applied, count),
      numberColumn("Lag", (move) => move.Lag, duration),
    ],
  }));
}

export function overview(state, view, { history, earlier }) {
  // Each has a place of its own, so that one coming or going does not redraw the others.
  return [alerts(state, view), summary(state, view), plots(state, view, history), inDoubt(state, view), topology(state, earlier), moves(state, view), costliest(state, view)]
    .map((section) => section || h("div", { hidden: true }));
}
