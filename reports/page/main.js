// The search, and the address bar, by which a cell or a finding can be linked to.
const search = document.getElementById("search");
const panel = document.getElementById("panel");

// Every word that was typed must occur, in any letter case.
function refresh() {
  const wanted = search.value.toLowerCase().split(/\s+/);
  const matches = (texts) => {
    const text = texts.join("\n").toLowerCase();
    return wanted.every((word) => text.includes(word));
  };
  const shown = matchingOperators(matches);
  showFindings(matches);
  showMatrix(shown);
  showPlot(shown);
}

function panelInAddress() {
  try {
    const [kind, ...names] = location.hash.slice(1).split("/").map(decodeURIComponent);
    return kind === "cell" ? cellPanel(...names) : kind === "finding" ? findingPanel(...names) : null;
  } catch (error) {
    if (error instanceof URIError) return null;
    throw error;
  }
}

function followAddress() {
  const content = panelInAddress();
  if (!content) return panel.close();
  show("panel-body", content);
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
}

addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || panel.open || event.target === search) return;
  event.preventDefault();
  search.focus();
});
search.addEventListener("input", refresh);
panel.addEventListener("click", (event) => event.target === panel && panel.close());
// An empty fragment would scroll to the top.
panel.addEventListener("close", () => !panel.open && panelInAddress() && location.replace("#/"));

showHeading();
showSeverityTiles(refresh);
showStateFilters(refresh);
showRun();
refresh();
followAddress();
