// Uses the console as an operator would, and reports each thing that is not as it should be.
// console_test.go adds it to the page.
const faults = [];
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const has = (selector, text) => texts(selector).some((own) => own.includes(text));
const click = (selector, text) => all(selector).find((node) => node.textContent.includes(text)).click();
const rows = (name) => texts(`[data-name=${name}] tbody tr`);

async function until(what, holds) {
  for (let tries = 0; !holds(); tries++) {
    if (tries === 600) throw new Error(`never saw ${what} in: ${document.body.innerText.slice(0, 3000)}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

function expect(what, holds) {
  if (!holds) faults.push(`wanted ${what}`);
}

function filter(text) {
  const box = document.querySelector("input");
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

// The page asks at once when it comes into view, which spares the wait for its next poll.
async function letHubBe(condition) {
  await fetch(`/tour/${condition}`);
  document.dispatchEvent(new Event("visibilitychange"));
}

async function overview() {
  await until("the topology", () => has(".server", "h1") && has(".server", "h2"));
  expect("history in the first plot", all(".plot .line").some((line) => line.getTotalLength() > 0));
  expect("a healthy hub", has(".top .badge", "Healthy"));
  const plot = document.querySelector(".plot svg");
  plot.dispatchEvent(new PointerEvent("pointermove", { clientX: plot.getBoundingClientRect().right }));
  expect("a cursor in each plot, and its figures", all(".cursor").length === 3 && has("#tip", "writes"));
  click(".choice button", "24h");
  await until("the longest span", () => has("[aria-pressed=true]", "24h"));

  const before = getComputedStyle(document.body).backgroundColor;
  click(".theme", "");
  expect("another theme", getComputedStyle(document.body).backgroundColor !== before);
}

async function statements() {
  click("nav a", "statements");
  await until("a statement with markup, as text", () => has("[data-name=statements] code", "<img src=x onerror=alert(1)>"));
  expect("no element from it", all("main img").length === 0);
  click("th button", "Calls");
  expect("the most frequent first", rows("statements")[0].includes("SELECT body FROM notes WHERE id = ?"));
  filter("ONERROR");
  expect("one statement after filtering", rows("statements").length === 1);
}

async function tenantsAndTables() {
  click("nav a", "tenants");
  await until("the tenants", () => has(".more", "25 of 201"));
  filter("tenant_199");
  expect("one tenant after filtering", rows("tenants").length === 1);
  click("[data-name=tenants] a", "");
  await until("that tenant's statement alone", () => rows("statements").length === 1 && has("code", "t199"));

  click("nav a", "tables");
  await until("the tables", () => rows("tables").length === 3 && has(".aside", "estimates"));
  click("[data-name=tables] a", "wide");
  await until("a bar for each sub-table", () => all(".plot .bar").map((bar) => bar.getAttribute("d")).join("").split("z").length === 1025);
  expect("the fullest sub-table first", rows("subTables")[0].startsWith("wide_77slot 77 of 1024"));
  expect("a mark on the skew", has("[data-name=tables] .badge", "×"));

  click("nav a", "servers");
  await until("the pools", () => rows("pools").length > 0 && rows("servers").length === 2);
}

async function trouble() {
  click("nav a", "overview");
  await letHubBe("trouble");
  await until("the trouble", () => has(".alert", "<b>down</b>") && has(".top .badge", "1 problem"));
  expect("the branch in doubt", rows("inDoubt")[0]?.includes("no route"));
  expect("the move and its progress", rows("moves")[0]?.includes("25%"));
  expect("the replica's lag", has(".server.replica", "42 s behind"));

  await letHubBe("outage");
  await until("the outage", () => has(".outage", "cannot be reached") && document.title.includes("Unreachable"));
  expect("the last figures, faded", all(".stale .server").length > 0);
  await letHubBe("normal");
  await until("the recovery", () => has(".top .badge", "Healthy") && all(".outage, .stale").length === 0);
}

addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(`the policy refused ${event.violatedDirective} ${event.blockedURI}`));
try {
  for (const part of [overview, statements, tenantsAndTables, trouble]) {
    await part();
    expect(`no stray value after ${part.name}`, !/NaN|undefined|Infinity|\[object/.test(document.body.outerHTML));
  }
} catch (error) {
  faults.push(error.stack);
}
await fetch("/tour/end", { method: "POST", body: faults.join("\n") });
