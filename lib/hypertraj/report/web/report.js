// The report's charts, and the links from its tables to the explorer.

function drawFigures({ time, figures }) {
  for (const container of document.querySelectorAll("[data-figure]")) {
    const charts = figures[container.dataset.figure].map((spec) =>
      spec.x ? spec : { ...time, ...spec },
    );
    container.append(...charts.map((spec) => new Chart(spec).root));
  }
}

function showOnDisc({ node, time }) {
  const { names, times } = explorer.tracks;
  if (times.includes(time)) explorer.seek(times.indexOf(time));
  if (names.includes(node)) {
    explorer.revealNode(names.indexOf(node));
  } else if (node !== undefined) {
    explorer.select(null);
    getElement("status").textContent =
      `“${node}” is not on this disc. If it was thinned out, ht.explore(tracks, select=…) shows it.`;
  }
  getElement("disc").focus({ preventScroll: true });
  getElement("explorer").scrollIntoView();
}

// Prevent line breaks at the hyphens of a date, and within "1% ± 2%" or "p = 0.1".
function preventBreaksInNumbers(paragraph) {
  const parts = paragraph.textContent.split(
    /(\d{4}-\d\d(?:-\d\d)?|−?[\d.]+% ± [\d.]+%|\b[pH] [=<] [\d.]+)/,
  );
  const wrapNumber = (text) => createElement("span", { className: "number" }, text);
  paragraph.replaceChildren(...parts.map((part, index) => (index % 2 ? wrapNumber(part) : part)));
}

drawFigures(JSON.parse(getElement("chart-data").textContent));
new NodeTable(JSON.parse(getElement("node-data").textContent), (node) => showOnDisc({ node }));
for (const button of document.querySelectorAll("[data-time]")) {
  button.onclick = () => showOnDisc(button.dataset);
}
document
  .querySelectorAll("main > p, #findings > p, #findings li, .prose p, footer p")
  .forEach(preventBreaksInNumbers);
