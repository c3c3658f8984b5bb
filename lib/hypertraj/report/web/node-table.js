// The table of all nodes, in which search and sorting cover every row but only `limit` are rendered.

// A heuristic that keeps the page short. tests/book/pages/test_report.py depends on it.
const INITIAL_ROW_LIMIT = 15;

class NodeTable {
  constructor(columns, onSelect) {
    Object.assign(this, { columns, onSelect, limit: INITIAL_ROW_LIMIT });
    this.order = [...columns[0].values.keys()];
    const textColumns = columns.filter((column) => !isNumeric(column));
    this.searchKeys = this.order.map((row) =>
      textColumns.map((column) => normaliseText(column.values[row])),
    );
    this.headings = columns.map((column) => this.createHeading(column));
    this.body = createElement("tbody");
    const head = createElement("thead", {}, createElement("tr", {}, ...this.headings));
    getElement("node-table").append(head, this.body);
    getElement("node-search").oninput = () => this.renderRows(INITIAL_ROW_LIMIT);
    getElement("more-nodes").onclick = () => this.renderRows(4 * this.limit);
    this.renderRows(INITIAL_ROW_LIMIT);
  }

  createHeading(column) {
    const cell = createElement("th", { scope: "col", className: isNumeric(column) ? "" : "text" });
    cell.title = column.description;
    cell.append(createLinkButton(column.heading, () => this.sortByColumn(column, cell)));
    return cell;
  }

  sortByColumn(column, cell) {
    const descending = cell.ariaSort ? cell.ariaSort === "ascending" : isNumeric(column);
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    cell.ariaSort = descending ? "descending" : "ascending";
    const { values } = column;
    const compareText = new Intl.Collator("en", { numeric: true }).compare;
    const compare = isNumeric(column) ? (a, b) => a - b : compareText;
    const nonBlankRows = this.order.filter((row) => !isBlank(values[row]));
    nonBlankRows.sort((a, b) => compare(values[a], values[b]) * (descending ? -1 : 1));
    this.order = nonBlankRows.concat(this.order.filter((row) => isBlank(values[row])));
    this.renderRows(this.limit);
  }

  // Return the rows with a cell that contains `text`, exact matches first.
  findMatchingRows(text) {
    if (!text) return this.order;
    const matches = this.order.filter((row) =>
      this.searchKeys[row].some((cell) => cell.includes(text)),
    );
    const isExact = (row) => this.searchKeys[row].includes(text);
    return matches.filter(isExact).concat(matches.filter((row) => !isExact(row)));
  }

  renderRows(limit) {
    this.limit = limit;
    const rows = this.findMatchingRows(normaliseText(getElement("node-search").value));
    this.body.replaceChildren();
    for (const row of rows.slice(0, limit)) this.body.append(this.createRow(row));
    getElement("more-nodes").hidden = rows.length <= limit;
    const [matchCount, total] = [rows, this.order].map(({ length }) => length.toLocaleString("en"));
    getElement("node-count").textContent =
      matchCount === total ? `${total} nodes` : `${matchCount} of ${total} nodes`;
  }

  createRow(row) {
    const [nameColumn, ...valueColumns] = this.columns;
    const name = nameColumn.values[row];
    const button = createLinkButton(name, () => this.onSelect(name));
    const cells = valueColumns.map((column) => {
      const className = isNumeric(column) ? "number" : "text";
      const text = formatCell(column, column.values[row]);
      return createElement("td", { className, title: text }, text);
    });
    const nameCell = createElement("th", { scope: "row", title: name }, button);
    return createElement("tr", {}, nameCell, ...cells);
  }
}

function isNumeric(column) {
  return column.isNumeric || "digits" in column;
}

function isBlank(value) {
  return value === null || value === "";
}

function formatCell({ digits }, value) {
  if (isBlank(value)) return "–";
  if (digits === undefined) return value;
  return value.toLocaleString("en", { minimumFractionDigits: digits });
}
