// The findings, worst first: a tile for each severity, which also filters, and a list under each.
const severities = Object.keys(report.severities);
const chosenSeverities = new Set();
// The milder a severity, the fewer of its findings show before a click.
const rowsShown = { wrong: 10, crash: 5 };
const otherRowsShown = 3;

const severityLabel = (finding) => html("span", { class: `severity is-${finding.known ? "known" : finding.severity}` }, finding.severity);
const knownLabel = (finding) => finding.known && html("span", { class: "badge known" }, finding.badge);

function findingRow(finding) {
  const { because, trigger, cure, smallest, detail } = finding.facts;
  // A runtime's message says what is wrong at its end, and Assay's at its start.
  const symptom = (detail ?? "").split("\n")[0].replace(/^.{40,}?(?=.{150}$)/, "\u2026");
  return html(
    "a",
    { class: "finding", href: linkTo("finding", finding.id) },
    severityLabel(finding),
    html("span", {}, html("strong", {}, finding.headline), " ", knownLabel(finding), finding.postponed && html("span", { class: "tag" }, "not shrunk")),
    html("span", { class: "quiet number" }, counted(finding.cases, "case")),
    html("span", { class: "cause" }, because ?? [/^(none|unknown):/.test(trigger) ? smallest : trigger, cure].filter(Boolean).join(" \u00b7 ")),
    !finding.known && finding.severity !== "lax" && html("code", { class: "cause" }, symptom),
  );
}

function showSeverityTiles(refresh) {
  const tile = (severity) => {
    const own = report.findings.filter((finding) => finding.severity === severity);
    const fresh = own.filter((finding) => !finding.known).length;
    const click = ({ currentTarget }) => {
      if (!chosenSeverities.delete(severity)) chosenSeverities.add(severity);
      currentTarget.setAttribute("aria-pressed", chosenSeverities.has(severity));
      refresh();
    };
    const attributes = { class: `is-${severity}${fresh > 0 ? "" : " none"}`, "aria-pressed": false, title: report.severities[severity], click };
    return html(
      "button",
      own.length > 0 ? attributes : { ...attributes, disabled: "" },
      html("b", { class: "number" }, grouped(fresh)),
      html("span", {}, severity, own.length > fresh && html("span", { class: "quiet" }, ` +${grouped(own.length - fresh)} known`)),
    );
  };
  show("severities", report.findings.length > 0 && severities.map(tile));
}

function showFindings(matches) {
  const isChosen = (finding) => chosenSeverities.size === 0 || chosenSeverities.has(finding.severity);
  const found = report.findings.filter(
    (finding) => isChosen(finding) && matches([finding.id, finding.severity, finding.badge, finding.headline, ...finding.members, ...Object.entries(finding.facts).filter(([name]) => name !== "severity").map(([, words]) => words)]),
  );
  const list = (title, words, findings, count) =>
    findings.length > 0 && [
      html("h2", {}, title, " ", html("span", { class: "quiet" }, words)),
      html("div", { class: "card" }, firstOf(findings.map(findingRow), chosenSeverities.size > 0 ? Infinity : count, "finding")),
    ];
  const newOnes = (severity) => {
    const findings = found.filter((finding) => !finding.known && finding.severity === severity);
    return list(severity, report.severities[severity], findings, rowsShown[severity] ?? otherRowsShown);
  };
  const known = list("known", "listed as known failures, so they do not fail the run", found.filter((finding) => finding.known), otherRowsShown);
  const none = report.findings.length > 0 ? "No finding matches." : "No case failed.";
  show("finding-list", found.length > 0 ? [severities.map(newOnes), known] : nothing(none));
}
