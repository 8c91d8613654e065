// Every name and message reaches the page as a text node, never as markup.
const $ = (selector) => document.querySelector(selector);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const count = (n) => Math.round(n).toLocaleString("en");

function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const periodMs = 1000;
const pointsKept = 120;
const charts = [
  ["Rows loaded a second", (now, before) => (now.loaded_rows - before.loaded_rows) / Math.max(0.001, now.uptime_seconds - before.uptime_seconds)],
  ["Rowsets", (now) => now.rowsets],
  ["Rowsets awaiting GC", (now) => now.unused_rowsets],
].map(([title, read]) => ({ title, read, points: [] }));

function drawChart({ title, points }) {
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [frame, line, top] = [svg("svg"), svg("polyline"), Math.max(1, ...points)];
  frame.setAttribute("viewBox", `0 0 ${Math.max(1, points.length - 1)} 100`);
  frame.setAttribute("preserveAspectRatio", "none");
  line.setAttribute("points", points.map((value, i) => `${i},${100 - (100 * value) / top}`).join(" "));
  frame.append(line);
  return element("figure", {}, element("figcaption", {}, title), element("b", {}, count(points.at(-1))), frame);
}

function drawGroup({ title, facts }) {
  const entries = facts.flatMap(({ label, text }) => [element("dt", {}, label), element("dd", {}, text)]);
  return element("div", {}, element("h3", {}, title), element("dl", {}, ...entries));
}

function drawTable(table) {
  const link = element("a", { href: `#${table.id}` }, `${table.database}.${table.name}`);
  const cells = [link, table.model, count(table.rows), bytes(table.bytes), count(table.tablets), count(table.rowsets), count(table.compaction_score)];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

function drawRowset(rowset) {
  const versions = rowset.first_version === rowset.last_version ? `${rowset.first_version}` : `${rowset.first_version}–${rowset.last_version}`;
  const title = `${rowset.id}\nversions ${versions}\n${count(rowset.rows)} rows, ${count(rowset.deleted)} deleted, ${bytes(rowset.bytes)}`;
  const deleted = element("i", {});
  const bar = element("span", { className: rowset.format, title }, versions, deleted);
  deleted.style.width = `${(100 * rowset.deleted) / Math.max(1, rowset.rows)}%`;
  // A base rowset can span a million versions; the logarithm leaves room for the rest.
  bar.style.flexGrow = Math.log2(2 + rowset.last_version - rowset.first_version);
  return bar;
}

function drawTablet(tablet) {
  const failure = tablet.error ? `; compaction failed: ${tablet.error}` : "";
  const caption = `Tablet ${tablet.id}, partition ${tablet.partition}: version ${tablet.version}, ${count(tablet.rows)} rows${failure}`;
  return element("div", { className: "tablet" }, element("p", {}, caption), element("div", { className: "versions" }, ...tablet.rowsets.map(drawRowset)));
}

async function get(path) {
  // A page opened with a password in its address may not fetch relative to that address.
  const response = await fetch(location.origin + path);
  if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
  return response.json();
}

let before;
let drawnTables;

async function refresh() {
  const now = await get("/api/status");
  $("#node").textContent = now.summary;
  $("#alert").textContent = now.warnings.join(" ");
  $("#alert").hidden = now.warnings.length === 0;
  for (const chart of charts) chart.points = [...chart.points, Math.max(0, chart.read(now, before ?? now))].slice(-pointsKept);
  before = now;
  $("#charts").replaceChildren(...charts.map(drawChart));
  $("#facts").replaceChildren(...now.groups.map(drawGroup));
  $("#empty").hidden = now.tables.length > 0;
  $("#tables").hidden = now.tables.length === 0;
  const tables = JSON.stringify(now.tables);
  if (tables !== drawnTables) $("#tables tbody").replaceChildren(...now.tables.map(drawTable));
  drawnTables = tables;
  await refreshDetail();
}

async function refreshDetail() {
  const table = before.tables.find(({ id }) => `#${id}` === location.hash) ?? before.tables[0];
  $("#detail").hidden = !table;
  if (!table) return;
  const tablets = await get(`/api/status/tablets?table_id=${table.id}`);
  const part = tablets.length < table.tablets ? ` (the ${tablets.length} tablets with the most)` : "";
  $("#detail h2").textContent = `Rowsets of ${table.database}.${table.name}${part}`;
  $("#tablets").replaceChildren(...tablets.map(drawTablet));
}

addEventListener("hashchange", refreshDetail);
for (;;) {
  await refresh().catch((error) => Object.assign($("#alert"), { hidden: false, textContent: `The node does not answer: ${error.message}` }));
  await new Promise((resolve) => setTimeout(resolve, periodMs));
}
