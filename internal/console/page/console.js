// Polls the hub, and draws the page that the address names.
import { h, hideTip, patch } from "./dom.js";
import { age, between, clock } from "./format.js";
import { overview, spans } from "./overview.js";
import { badge, link } from "./parts.js";
import { servers } from "./servers.js";
import { statements } from "./statements.js";
import { tables, tenantsWithTables } from "./tables.js";
import { tenants } from "./tenants.js";

const pages = { overview, statements, tables, tenants, servers };
const pollEvery = 2000;
const pollHiddenEvery = 15000;
const tablesEvery = 10000;
const timeout = 5000;

const data = { state: null, earlier: null, history: [], ownShapes: [], tables: null, tablesAt: 0, heardAt: null, failure: null };

const view = {
  page: null, params: null, filter: "", orders: {}, lengths: {}, opened: null, cursor: null, span: Object.keys(spans)[0],
  set(changes) {
    Object.assign(view, changes);
    "span" in changes ? poll() : draw();
  },
};

class Refusal extends Error {}

async function get(path, params = {}) {
  // Built on the origin, because a request's address may not hold the user and password that the page's may.
  const url = new URL(`api/${path}?${new URLSearchParams(params)}`, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(timeout) });
  if (!response.ok) throw new Refusal((await response.text()).trim() || `Status ${response.status}.`);
  return JSON.parse(await response.text(), (_, value) => value ?? []); // Go writes an empty list as null
}

async function read() {
  const state = await get("state");
  const fresh = { state, earlier: data.state, heardAt: Date.now(), failure: null };
  if (view.page === "overview") fresh.history = await get("history", { span: view.span });
  const only = view.page === "statements" && view.params.get("tenant");
  if (only) fresh.ownShapes = await get("statements", { tenant: only });
  const candidates = view.page === "tables" ? tenantsWithTables(state) : [];
  const tenant = candidates.find((t) => t.Name === view.params.get("tenant")) ?? candidates[0];
  if (tenant && (!data.tables?.Measured || Date.now() - data.tablesAt > tablesEvery)) {
    fresh.tables = await get("tables", { tenant: tenant.Name, table: view.params.get("table") ?? "" });
    fresh.tablesAt = Date.now();
  }
  return fresh;
}

let timer;
let polls = 0;

async function poll() {
  clearTimeout(timer);
  const number = ++polls;
  const fresh = await read().catch((error) => ({ failure: error instanceof Refusal ? `The hub refuses this page: ${error.message}` : "The hub cannot be reached." }));
  if (number !== polls) return; // a later poll has taken over
  Object.assign(data, fresh);
  timer = setTimeout(poll, document.hidden ? pollHiddenEvery : pollEvery);
  draw();
}

function condition({ state, failure }) {
  if (failure) return ["bad", "Unreachable"];
  if (!state) return ["idle", "Connecting"];
  if (state.Draining) return ["warn", "Shutting down"];
  if (state.Alerts.length === 0) return ["good", "Healthy"];
  return [state.Alerts.some((alert) => alert.Urgent) ? "bad" : "warn", state.Alerts.length === 1 ? "1 problem" : `${state.Alerts.length} problems`];
}

function outage({ failure, heardAt }) {
  const figures = heardAt ? `What you see is from ${clock(heardAt, true)}, ${age((Date.now() - heardAt) * 1e6)} ago.` : "";
  return h("p.outage", { role: "alert" }, h("b", failure), ` ${figures} This page keeps trying.`);
}

const root = document.documentElement;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

function draw() {
  const { state, failure } = data;
  const [tone, words] = condition(data);
  document.title = [tone !== "good" && words, "MyHub", state?.Host].filter(Boolean).join(" · ");
  patch(document.getElementById("app"), [
    h("header.top",
      h("h1", h("img", { src: "icon.svg", alt: "" }), "MyHub"),
      h("nav", Object.keys(pages).map((page) => h("a", { href: link(page), "aria-current": page === view.page && "page" }, page))),
      h("span.identity", state && `${state.Listen} on ${state.Host} · up ${between(state.Started, state.At)}`),
      h("a", { href: link("overview"), role: "status" }, badge(tone, words)),
      h("button.theme", { onclick: switchTheme, title: "Light or dark", "aria-label": "Light or dark" })),
    h("div", failure && outage(data)),
    h("main.stack", { class: failure && "stale" }, state && pages[view.page](state, view, data)),
  ]);
}

function navigate() {
  const [name, query] = location.hash.slice(1).split("?");
  const page = Object.hasOwn(pages, name) ? name : "overview";
  if (page !== view.page) Object.assign(view, { filter: "", lengths: {} });
  Object.assign(view, { page, params: new URLSearchParams(query) });
  data.tablesAt = 0;
  hideTip();
  draw();
  poll();
}

addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", poll);
navigate();
if (localStorage.theme) root.dataset.theme = localStorage.theme;
