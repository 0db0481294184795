// The heading, a card for each backend, and the facts of the run.
function backendCard(backend) {
  const cells = [...backend.cells.values()];
  const tally = states.map((state) => [state, cells.filter((cell) => cell.state === state).length]).filter(([, count]) => count > 0);
  const { name, version, device, isa } = backend.description;
  const machine = [device, isa].filter(Boolean).join(", ") || name;
  const { pass, fail, crash, timeout, unsupported } = backend.summary;
  const cases = [
    [pass, "cases passed"],
    [fail + crash + timeout - backend.known, "failed"],
    [backend.known, "known to fail"],
    [unsupported, "refused"],
  ].filter(([count], index) => count > 0 || index === 0);
  return html(
    "div",
    { class: "card backend" },
    html("h3", {}, backend.label, " ", html("span", { class: "quiet" }, version !== "unknown" && version)),
    html("p", { class: "quiet device", title: machine }, machine),
    tally.length > 0 && [
      html("div", { class: "bar", "aria-hidden": "true" }, tally.map(([state, count]) => html("span", { class: state, style: `flex: ${count}` }))),
      html("div", { class: "tally" }, tally.map(([state, count]) => html("span", {}, icon(state), `${count} ${state}`))),
    ],
    html("p", { class: "quiet" }, cases.map(([count, words]) => `${grouped(count)} ${words}`).join(", ")),
  );
}

function showHeading() {
  const state = report.failed ? "wrong" : report.complete && !report.gaps.length ? "verified" : "partial";
  const title = report.outcome[0].toUpperCase() + report.outcome.slice(1);
  document.title = `Assay: ${report.outcome}`;
  show("outcome", icon(state), title);
  const [, , cases] = proofOf(report.backends[0].summary);
  const named = ({ label, description: { version } }) => (version && version !== "unknown" ? `${label} ${version}` : label);
  const backends = report.backends.length > 3 ? counted(report.backends.length, "backend") : report.backends.map(named).join(", ");
  const scope = [backends, counted(cases, "case"), counted(operators.length, "operator")];
  show("byline", [...scope, `seed ${report.run.seed}`, report.run.shard && `shard ${report.run.shard}`].filter(Boolean).join(" \u00b7 "));
  const notices = report.mended.map(({ id, backend, file }) => `The known failure ${id} now passes on ${backend}. Remove it from ${file}.`);
  notices.unshift(...report.gaps.map((words) => `${words}.`));
  if (!report.complete) notices.unshift("The run was cut short, so this report is partial.");
  if (report.abridged) notices.push("To keep this page small, some findings or details are only in report.json.");
  show("notices", notices.map((words) => html("p", { class: "notice" }, words)));
  show("backends", report.backends.map(backendCard));
}

function suiteTable(backend) {
  const statuses = Object.keys(backend.summary);
  const row = ([suite, counts]) =>
    html("tr", {}, html("th", { scope: "row" }, suite), statuses.map((status) => html("td", { class: "number" }, grouped(counts[status]))));
  return html(
    "table",
    { class: "counts" },
    html("thead", {}, html("tr", {}, ["suite", ...statuses].map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, Object.entries(backend.suites).map(row)),
  );
}

function showRun() {
  const { command, ...facts } = report.run;
  const backendFacts = (backend) =>
    html(
      "div",
      { class: "card" },
      html("h3", {}, backend.label),
      definitions(Object.entries(backend.description).filter(([, value]) => value)),
      html("div", { class: "scroll" }, suiteTable(backend)),
    );
  show(
    "run-facts",
    html("div", { class: "card" }, definitions([["command", html("code", {}, command)], ...Object.entries(facts)])),
    report.backends.map(backendFacts),
  );
}
