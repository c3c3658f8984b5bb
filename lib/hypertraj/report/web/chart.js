// SVG line charts with error bands, redrawn at the container's width so that text keeps its size.

// Layout heuristics, in pixels. tests/book/pages/test_explorer.py checks the spacing of labels.
const CHART_MARGIN = { top: 8, right: 12, bottom: 36, left: 46 };
const LABEL_HEIGHT = 14;

function computeLinearTicks(low, high, maxCount) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / maxCount));
  const step = unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= maxCount);
  const ticks = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) ticks.push(k * step);
  return ticks;
}

function computeLogTicks(low, high, maxCount) {
  if (high / low < 8) return computeLinearTicks(low, high, maxCount);
  const factors = high / low < 60 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    ticks.push(...factors.map((factor) => factor * 10 ** power));
  }
  const ticksInRange = ticks.filter((tick) => tick >= low && tick <= high);
  const stride = Math.ceil(ticksInRange.length / (maxCount + 1));
  return ticksInRange.filter((_, index) => index % stride === 0);
}

// A linear or logarithmic scale that maps the range of `values` to the pixels `from` to `to`.
function createScale(values, from, to, isLog) {
  const transform = isLog ? Math.log : (value) => value;
  const invert = isLog ? Math.exp : (value) => value;
  const finiteValues = values.filter(Number.isFinite).map(transform);
  let low = finiteValues.reduce((a, b) => Math.min(a, b), finiteValues[0] ?? 0);
  let high = finiteValues.reduce((a, b) => Math.max(a, b), low);
  if (high - low < 1e-3) [low, high] = [low - 0.05, high + 0.05];
  return {
    toPixel: (value) => from + ((transform(value) - low) / (high - low)) * (to - from),
    toValue: (pixel) => invert(low + ((pixel - from) / (to - from)) * (high - low)),
    getTicks: (maxCount) =>
      (isLog ? computeLogTicks : computeLinearTicks)(invert(low), invert(high), maxCount),
  };
}

// Return the runs of consecutive indices at which `values` is finite.
function findFiniteRuns(values) {
  const runs = [];
  values.forEach((value, index) => {
    if (!Number.isFinite(value)) return;
    if (!Number.isFinite(values[index - 1])) runs.push([]);
    runs.at(-1).push(index);
  });
  return runs;
}

function findNearestIndex(values, target) {
  const getDistance = (index) => Math.abs(values[index] - target);
  return values.reduce((best, _, index) => (getDistance(index) < getDistance(best) ? index : best), 0);
}

// `spec` requires title, x, xTitle and lines. Each line requires y and colour, and may have a name,
// dots, and a band from low to high. Optional keys of `spec`: xLabels (one per x), logX, logY, marks
// (x values of vertical lines), height, inset (vertical padding in pixels), and onPick (called with
// the index of the x that was clicked).
class Chart {
  constructor(spec) {
    this.spec = spec;
    this.height = spec.height ?? 170;
    this.cursorX = null;
    const label = `${spec.title}, against ${spec.xTitle}`;
    this.svg = createSvgElement("svg", { height: this.height, role: "img", "aria-label": label });
    const namedLines = spec.lines.filter((line) => line.name);
    this.root = createElement(
      "div",
      { className: "chart" },
      createElement("div", { className: "title" }, spec.title),
      this.svg,
      createElement(
        "div",
        { className: "legend" },
        ...namedLines.map((line) => createLegendEntry(line.name, line.colour)),
      ),
    );
    if (spec.onPick) this.svg.onclick = (event) => this.handleClick(event);
    new ResizeObserver(() => this.draw()).observe(this.root);
  }

  handleClick(event) {
    const pixel = event.clientX - this.svg.getBoundingClientRect().left;
    this.spec.onPick(findNearestIndex(this.spec.x, this.xScale.toValue(pixel)));
  }

  draw() {
    const { x, lines, logX, logY, marks = [], inset = 0 } = this.spec;
    if (!this.root.clientWidth) return;
    this.right = this.root.clientWidth - CHART_MARGIN.right;
    this.bottom = this.height - CHART_MARGIN.bottom;
    const yValues = lines.flatMap((line) => [line.y, line.low ?? [], line.high ?? []].flat());
    this.xScale = createScale(x, CHART_MARGIN.left, this.right, logX);
    this.yScale = createScale(yValues, this.bottom - inset, CHART_MARGIN.top + inset, logY);
    this.cursor = createSvgElement("g", {}, this.createVerticalLine(0, "cursor"));
    this.svg.replaceChildren(
      ...this.createYAxis(),
      ...this.createXAxis(),
      ...marks.map((mark) => this.createVerticalLine(this.xScale.toPixel(mark), "mark")),
      ...lines.flatMap((line) => this.createLineShapes(line)),
      this.cursor,
    );
    this.moveCursor(this.cursorX);
  }

  moveCursor(x) {
    this.cursorX = x;
    if (!this.cursor) return;
    if (x === null) this.cursor.remove();
    else this.cursor.setAttribute("transform", `translate(${this.xScale.toPixel(x)})`);
  }

  createVerticalLine(pixel, className) {
    const endpoints = { x1: pixel, x2: pixel, y1: CHART_MARGIN.top, y2: this.bottom };
    return createSvgElement("line", { ...endpoints, class: className });
  }

  createHorizontalLine(pixel, className) {
    const endpoints = { x1: CHART_MARGIN.left, x2: this.right, y1: pixel, y2: pixel };
    return createSvgElement("line", { ...endpoints, class: className });
  }

  createYAxis() {
    let previousY = Infinity;
    const isIntegerValued = this.spec.lines.every((line) =>
      line.y.every((y) => Number.isInteger(y ?? 0)),
    );
    const ticks = this.yScale.getTicks(5).filter((tick) => !isIntegerValued || Number.isInteger(tick));
    return ticks.flatMap((tick) => {
      const y = this.yScale.toPixel(tick);
      if (previousY - y < LABEL_HEIGHT) return [];
      previousY = y;
      const labelAttributes = { x: CHART_MARGIN.left - 5, y: y + 4, "text-anchor": "end" };
      return [
        this.createHorizontalLine(y, "grid"),
        createSvgElement("text", labelAttributes, formatNumber(tick, 4)),
      ];
    });
  }

  computeXTicks() {
    const { x, xLabels } = this.spec;
    if (!xLabels) return this.xScale.getTicks(5).map((tick) => [tick, formatNumber(tick), "middle"]);
    const lastIndex = x.length - 1;
    const ticks = [[x[0], xLabels[0], "start"]];
    const fitsThreeLabels = this.right - CHART_MARGIN.left > 3 * (7 * xLabels[lastIndex].length + 15);
    if (fitsThreeLabels && lastIndex > 8) {
      const middle = findNearestIndex(x, (x[0] + x[lastIndex]) / 2);
      ticks.push([x[middle], xLabels[middle], "middle"]);
    }
    if (lastIndex > 0) ticks.push([x[lastIndex], xLabels[lastIndex], "end"]);
    return ticks;
  }

  createXAxis() {
    const middle = (CHART_MARGIN.left + this.right) / 2;
    const titleAttributes = { x: middle, y: this.height - 4, "text-anchor": "middle" };
    const ticks = this.computeXTicks().flatMap(([tick, text, anchor]) => {
      const x = this.xScale.toPixel(tick);
      return [
        createSvgElement("line", { x1: x, x2: x, y1: this.bottom, y2: this.bottom + 4, class: "axis" }),
        createSvgElement("text", { x, y: this.bottom + 16, "text-anchor": anchor }, text),
      ];
    });
    return [
      this.createHorizontalLine(this.bottom, "axis"),
      createSvgElement("text", titleAttributes, this.spec.xTitle),
      ...ticks,
    ];
  }

  createLineShapes(line) {
    const formatPoints = (run, values) =>
      run.map((i) => {
        const [x, y] = [this.xScale.toPixel(this.spec.x[i]), this.yScale.toPixel(values[i])];
        return `${x.toFixed(1)},${y.toFixed(1)}`;
      });
    const stroke = { fill: "none", stroke: line.colour, "stroke-linecap": "round" };
    const runs = findFiniteRuns(line.y);
    const dotIndices = line.dots ? runs.flat() : runs.filter((run) => run.length === 1).flat();
    const path = runs.map((run) => `M${formatPoints(run, line.y).join("L")}`).join("");
    const dots = formatPoints(dotIndices, line.y).map((point) => `M${point}h0`).join("");
    const shapes = [
      createSvgElement("path", { ...stroke, d: path, "stroke-width": 1.3, class: "line" }),
      createSvgElement("path", { ...stroke, d: dots, "stroke-width": line.dots ? 6 : 3 }),
    ];
    if (line.low) {
      const formatOutline = (run) => [
        ...formatPoints(run, line.low),
        ...formatPoints(run, line.high).reverse(),
      ];
      const d = findFiniteRuns(line.low).map((run) => `M${formatOutline(run).join("L")}Z`).join("");
      const bandStyle = { fill: line.colour, stroke: line.colour, opacity: 0.22 };
      shapes.unshift(createSvgElement("path", { ...bandStyle, d, class: "band" }));
    }
    return shapes;
  }
}
