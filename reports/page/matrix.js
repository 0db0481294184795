// The operator-by-backend matrix, and the plot of error budgets.
const chosenStates = new Set();

// A feature is found where it is not verified, since nearly every operator has a rank or a type.
function wordsOf(op, backend) {
  const cell = backend.cells.get(op);
  if (!cell) return [op];
  const features = (cell.details?.features ?? []).filter(([, state]) => !["verified", "partial", "untested"].includes(state));
  const caveats = (cell.details?.caveats ?? []).map((caveat) => caveat.reason ?? caveat.finding);
  return [op, backend.label, cell.state, cell.words, cell.expanded ? "expanded" : "", ...features.map(([name]) => name), ...caveats];
}

function matchingOperators(matches) {
  const isChosen = (cell) => chosenStates.size === 0 || chosenStates.has(cell?.state);
  return operators.filter((op) => report.backends.some((backend) => isChosen(backend.cells.get(op)) && matches(wordsOf(op, backend))));
}

function showStateFilters(refresh) {
  const button = (state) => {
    const count = operators.filter((op) => report.backends.some((backend) => backend.cells.get(op)?.state === state)).length;
    const click = ({ currentTarget }) => {
      if (!chosenStates.delete(state)) chosenStates.add(state);
      currentTarget.setAttribute("aria-pressed", chosenStates.has(state));
      refresh();
    };
    return count > 0 && html("button", { "aria-pressed": false, click }, icon(state), `${state} `, html("span", { class: "quiet" }, count));
  };
  show("states", states.map(button));
}

function matrixCell(op, backend) {
  const cell = backend.cells.get(op);
  if (!cell) return html("div", { class: "cell" }, stateLabel("untested"));
  return html(
    "a",
    { class: `cell ${cell.state}`, href: linkTo("cell", backend.label, op) },
    stateLabel(cell.state),
    cell.expanded && html("span", { class: "tag", title: "It was sent as standard operators" }, "expanded"),
    proof(proofOf(cell.counts)),
    cell.words && html("span", { class: "words" }, cell.words),
  );
}

// A long name may break before a capital.
const breakable = (name) => name.split(/(?<=[a-z])(?=[A-Z])/).map((part, index) => [index > 0 && html("wbr"), part]);

function showMatrix(shown) {
  const count = report.backends.length;
  const row = (op) =>
    html("tr", {}, html("th", { scope: "row" }, breakable(op)), report.backends.map((backend) => html("td", {}, matrixCell(op, backend))));
  const table = html(
    "table",
    { class: count === 1 ? "matrix single" : "matrix", style: `--backends: ${count}` },
    html("thead", {}, html("tr", {}, ["Operator", ...report.backends.map(({ label }) => label)].map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, shown.map(row)),
  );
  const none = operators.length > 0 ? "No operator matches." : "The run had no valid case of a single operator.";
  show("matrix", shown.length > 0 ? html("div", { class: count > 4 ? "card wide" : "card" }, table) : nothing(none));
}

// Hollow, so that marks in one place all show.
const marks = [ring, "M3 3h10v10H3z", "M8 2l6 11H2z", "M8 1.5L14.5 8 8 14.5 1.5 8z", "M8 2v12M2 8h12", "M8 14l6-11H2z"];
const mark = (index) =>
  svg("svg", { class: "mark", viewBox: "0 0 16 16", style: `--tone: var(--series-${index % 5})` }, svg("path", { d: marks[index % marks.length] }));

function showPlot(shown) {
  const used = (op, backend) => backend.cells.get(op)?.budget ?? 0;
  const most = (op) => Math.max(...report.backends.map((backend) => used(op, backend)));
  const at = (share) => `${100 * Math.min(share, 1)}%`;
  const point = (op, backend, index) => {
    const title = `${op} on ${backend.label}: ${percent(used(op, backend))}`;
    const attributes = { href: linkTo("cell", backend.label, op), style: `left: ${at(used(op, backend))}`, title, "aria-label": title };
    return used(op, backend) > 0 && html("a", attributes, mark(index));
  };
  const row = (op) =>
    html(
      "div",
      { class: "plot-row" },
      html("span", { title: op }, op),
      html("div", { class: "track", style: `--reach: ${at(most(op))}` }, report.backends.map((backend, index) => point(op, backend, index))),
    );
  const inexact = shown.filter((op) => most(op) > 0).sort((a, b) => most(b) - most(a));
  if (inexact.length === 0) return show("plot", nothing("No case that passed had any error."));
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => html("span", { style: `left: ${at(share)}` }, percent(share)));
  const left = shown.length - inexact.length;
  show(
    "plot",
    html(
      "div",
      { class: "card plot" },
      html("div", { class: "legend" }, report.backends.map((backend, index) => html("span", {}, mark(index), " ", backend.label))),
      html("div", { class: "plot-row" }, html("span"), html("div", { class: "track axis" }, ticks)),
      firstOf(inexact.map(row), 20, "operator"),
    ),
    left > 0 && html("p", { class: "caption" }, `Not shown: ${counted(left, "operator")} with no error at all, or no case that passed.`),
  );
}
