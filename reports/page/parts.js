// The report, and the small pieces that every view is made of. The page's scripts are joined into one module.
const report = JSON.parse(document.getElementById("data").textContent);

// Operators and findings may have any name, "constructor" included.
for (const backend of report.backends) backend.cells = new Map(Object.entries(backend.cells));
const findingsById = new Map(report.findings.map((finding) => [finding.id, finding]));
const operators = [...new Set(report.backends.flatMap((backend) => [...backend.cells.keys()]))].sort((a, b) =>
  a.localeCompare(b, "en"),
);

// Strings become text nodes. Nothing in the page is ever parsed as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  const node = document.getElementById(id);
  node.replaceChildren();
  fill(node, {}, children);
}

const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${share > 0 && share < 0.01 ? (100 * share).toPrecision(1) : Math.floor(100 * share)}%`;
const linkTo = (...parts) => "#" + parts.map(encodeURIComponent).join("/");

const ring = "M8 2a6 6 0 1 0 0 12A6 6 0 1 0 8 2";
// For each state, an outline and perhaps a filled part.
const shapes = {
  wrong: ["M3 3l10 10M13 3L3 13"],
  known: ["M3.5 14.5V2", "M3.5 2.5h9l-2 3 2 3h-9z"],
  partial: [ring, "M8 2a6 6 0 0 0 0 12z"],
  verified: ["M2 8.5l4 4 8-9"],
  refused: [ring + "M4 12l8-8"],
  untested: ["M3 8h.5M7.75 8h.5M12.5 8h.5"],
};
const states = Object.keys(shapes);

function icon(state) {
  const [outline, solid] = shapes[state];
  return svg(
    "svg",
    { class: `icon ${state}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: outline }),
    solid && svg("path", { class: "solid", d: solid }),
  );
}
const stateLabel = (state) => html("span", { class: `state ${state}` }, icon(state), state);

// Proved, claimed and all, from counts by status.
function proofOf(counts) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  return [(counts.pass ?? 0) + (counts.convention ?? 0), total - (counts.unsupported ?? 0), total];
}
function proof([proved, claimed, total]) {
  const title = `proved ${grouped(proved)}, claimed ${grouped(claimed)}, of ${counted(total, "case")}`;
  return html("span", { class: "proof number", title }, html("b", {}, proved), `/${claimed}/${total}`);
}

const definitions = (entries, attributes = {}) =>
  html("dl", attributes, entries.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
const nothing = (words) => html("div", { class: "card empty" }, words);

// The first rows, and a button for the rest.
function firstOf(rows, count, noun) {
  if (rows.length <= count + 2) return rows;
  const click = (event) => event.target.replaceWith(...rows.slice(count));
  return [...rows.slice(0, count), html("button", { class: "more", click }, `Show all ${counted(rows.length, noun)}`)];
}

function commandBox(command) {
  const code = html("code", {}, command);
  const click = async (event) => {
    getSelection().selectAllChildren(code);
    // Where the clipboard is denied, the selection is still there to copy.
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    event.target.textContent = copied ? "Copied" : "Selected";
  };
  return html("div", { class: "command" }, code, html("button", { click }, "Copy"));
}
