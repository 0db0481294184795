// What opens on a click: one cell of the matrix, or one finding.
const part = (title, ...content) => [html("h3", {}, title), content];
const panelTitle = (words) => html("h2", { id: "panel-title" }, words);

function featureList(features) {
  const byName = new Map([["dtype", []]]);
  for (const [feature, state, ...counts] of features) {
    const [name, ...value] = feature.split("=");
    if (!byName.has(name)) byName.set(name, []);
    const chip = html("span", { class: `feature ${state}`, title: `${feature}: ${state}` }, icon(state), value.join("="), counts[2] > 0 && proof(counts));
    byName.get(name).push(chip);
  }
  const shown = states.filter((state) => features.some((feature) => feature[1] === state));
  return [
    html("div", { class: "tally key" }, shown.map((state) => html("span", {}, icon(state), state)), "proved/claimed/cases"),
    definitions([...byName].filter(([, chips]) => chips.length > 0), { class: "features" }),
  ];
}

function refusalTable(refusals) {
  const row = ({ where, reason, cases }) =>
    html("tr", {}, html("td", {}, where), html("td", {}, reason), html("td", { class: "quiet number" }, counted(cases, "case")));
  return html("table", { class: "refusals" }, [...refusals].sort((a, b) => b.cases - a.cases).map(row));
}

function cellDetails(op, backend, { features, pairs, caveats, implementations }) {
  const isOwn = (finding) => finding.backend === backend.label && finding.ops.includes(op);
  const findings = report.findings.filter((finding) => isOwn(finding) || caveats.some((caveat) => caveat.finding === finding.id));
  const refusals = caveats.filter((caveat) => "reason" in caveat);
  return [
    findings.length > 0 && part("Findings", html("div", { class: "card" }, findings.map(findingRow))),
    features.length > 0 && part("Features", featureList(features)),
    pairs > 0 && html("p", { class: "caption" }, `The cases reached ${counted(pairs, "pair")} of these features.`),
    refusals.length > 0 && part("Refusals", refusalTable(refusals)),
    implementations.length > 0 && part("Kernels that ran", html("code", {}, implementations.join(", "))),
  ];
}

function cellPanel(label, op) {
  const backend = report.backends.find((entry) => entry.label === label);
  const cell = backend?.cells.get(op);
  if (!cell) return null;
  const [proved, claimed, total] = proofOf(cell.counts);
  const figures = [[grouped(proved), "proved"], [grouped(claimed), "claimed"], [grouped(total), "cases"], [percent(cell.budget), "of the budget used"]];
  const others = ["convention", "inconclusive"].filter((status) => cell.counts[status]).map((status) => `${status}: ${counted(cell.counts[status], "case")}`);
  if (cell.arithmetic) others.push(`arithmetic: ${cell.arithmetic}`);
  if (cell.expanded) others.push("expanded: the runtime lacks this operator, and was sent standard ones");
  return [
    panelTitle(`${op} on ${label}`),
    html("p", {}, stateLabel(cell.state), cell.words && ` \u00b7 ${cell.words}`),
    html("div", { class: "figures" }, figures.map(([figure, name]) => html("span", {}, html("b", { class: "number" }, figure), name))),
    others.length > 0 && html("p", { class: "caption" }, others.join(" \u00b7 ")),
    cell.details ? cellDetails(op, backend, cell.details) : part("Features", "They are in report.json."),
  ];
}

function findingPanel(id) {
  const finding = findingsById.get(id);
  if (!finding) return null;
  const { replay, smallest, values, members, ...facts } = finding.facts;
  const place = report.findings.indexOf(finding);
  const step = (words, other) => other && html("a", { href: linkTo("finding", other.id) }, words);
  // The "./" keeps a folder's name from being taken for another site.
  const file = (name) => html("a", { href: "./" + [...finding.repro.split("/"), name].map(encodeURIComponent).join("/") }, name);
  const model = Object.entries({ smallest, values }).filter(([, words]) => words);
  const origin = [counted(finding.cases, "case"), finding.first_case && `first ${finding.first_case}`, finding.id];
  return [
    panelTitle(finding.headline),
    html("p", { class: "quiet" }, severityLabel(finding), " ", knownLabel(finding), " ", origin.filter(Boolean).join(" \u00b7 ")),
    definitions(Object.entries(facts)),
    replay && part("Replay", commandBox(replay), html("p", { class: "caption" }, file("repro.py"), " shows the bug, and ", file("issue.md"), " is a report to paste.")),
    finding.members.length > 0 && part("Everywhere it was seen", html("div", { class: "card members" }, firstOf(finding.members.map((line) => html("div", {}, line)), 12, "form"))),
    part(
      "The smallest case",
      finding.graph.length > 0 && html("p", { class: "drawing" }, drawGraph(finding)),
      definitions(model.map(([name, words]) => [name === "smallest" ? "model" : name, html("code", {}, words)])),
    ),
    finding.differences.length > 0 && part("Where the values differ", finding.differences.map(drawDifference)),
    html("p", { class: "steps" }, step("\u2190 Previous", report.findings[place - 1]), html("span", { class: "quiet" }, `${place + 1} of ${grouped(report.findings.length)}`), step("Next \u2192", report.findings[place + 1])),
  ];
}
