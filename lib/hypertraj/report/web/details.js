// The panel beside the disc: one node's attributes, tracks and links.

// A heuristic that keeps the initial list of nodes to a few lines.
const MAX_SUGGESTED_NODES = 12;

// Remove jumps of 2π between consecutive `angles`, skipping NaN.
function unwrapAngles(angles) {
  let previous = NaN;
  return angles.map((angle) => {
    if (Number.isNaN(angle)) return angle;
    previous = Number.isNaN(previous) ? angle : previous + wrapAngle(angle - previous);
    return previous;
  });
}

class DetailsPanel {
  constructor(root, tracks, { select, seek }) {
    Object.assign(this, { root, tracks, select, seek });
  }

  renderNodeButtons(list, nodes) {
    const buttons = nodes.map((node, index) => {
      const handleClick = () => {
        this.select(node);
        getElement("disc").focus({ preventScroll: true }); // select() removes this button
      };
      const button = createLinkButton(this.tracks.tags[node], handleClick);
      return Object.assign(button, { title: this.tracks.getFullName(node), tabIndex: index ? -1 : 0 });
    });
    list.replaceChildren(...buttons);
  }

  showNode(node) {
    this.node = node;
    this.frame = null;
    if (node === null) this.showSuggestions();
    else this.showNodeDetails(node);
  }

  showSuggestions() {
    const hubList = createToolbar({ className: "nodes largest", ariaLabel: "The largest nodes" });
    this.renderNodeButtons(hubList, [...this.tracks.names.keys()].slice(0, MAX_SUGGESTED_NODES));
    const prompt = "Choose a node on the disc, find one by name, or start with one of the largest:";
    this.root.replaceChildren(createElement("p", {}, prompt), hubList);
  }

  showNodeDetails(node) {
    const { tracks } = this;
    const nonEmptyAttributes = tracks.attributes.filter((attribute) => attribute.text[node]);
    const attributeTexts = nonEmptyAttributes.map(({ name, text }) => `${name}: ${text[node]}`);
    const logKappa = tracks.getSeries(tracks.logKappa, node);
    const theta = unwrapAngles(tracks.getSeries(tracks.theta, node));
    const titleSuffix = tracks.thetaError ? ", with its 95% band" : "";
    this.charts = [
      this.createChart(`Popularity κ${titleSuffix}`, logKappa, tracks.logKappaError, { logY: true }),
      this.createChart(`Angle θ in radians${titleSuffix}`, theta, tracks.thetaError, { logY: false }),
    ];
    this.readout = createElement("p", { className: "readout" });
    this.linkCount = createElement("p");
    this.neighbourList = createToolbar({
      className: "nodes",
      ariaLabel: "Its links",
      hidden: !tracks.spells,
    });
    this.root.replaceChildren(
      createElement("h3", {}, tracks.getFullName(node)),
      createElement("p", { className: "note" }, attributeTexts.join(" · ")),
      this.readout,
      ...this.charts.map((chart) => chart.root),
      this.linkCount,
      this.neighbourList,
    );
  }

  createChart(title, values, errors, { logY }) {
    const { tracks } = this;
    const transform = logY ? Math.exp : (value) => value;
    const line = { y: values.map(transform), colour: NODE_COLOUR };
    if (errors) {
      const error = tracks.getSeries(errors, this.node);
      line.low = values.map((value, frame) => transform(value - Z_95 * error[frame]));
      line.high = values.map((value, frame) => transform(value + Z_95 * error[frame]));
    }
    return new Chart({
      title,
      x: tracks.steps,
      xLabels: tracks.times,
      xTitle: tracks.hasDates ? "calendar time" : "time",
      lines: [line],
      logY,
      marks: (tracks.changes ?? []).map((frame) => tracks.steps[frame]),
      height: 130,
      inset: 8,
      onPick: this.seek,
    });
  }

  showFrame(frame) {
    if (this.node === null || frame === this.frame) return;
    const { tracks, node } = this;
    this.frame = frame;
    this.charts.forEach((chart) => chart.moveCursor(tracks.steps[frame]));
    this.readout.textContent = this.formatPosition(frame);
    if (!tracks.spells) return;
    const neighbours = tracks.getNeighbours(node, frame);
    this.linkCount.textContent = `Links shown at this time: ${neighbours.length}`;
    this.renderNodeButtons(this.neighbourList, neighbours);
  }

  formatPosition(frame) {
    const { tracks, node } = this;
    const position = tracks.getPosition(node, frame);
    if (!position) return "It has no position at this time.";
    const formatKappa = (shift) => formatNumber(Math.exp(position.logKappa + shift));
    const theta = position.theta.toFixed(2);
    if (!tracks.thetaError) return `κ = ${formatKappa(0)}, θ = ${theta}`;
    const getHalfWidth = (errors) => Z_95 * tracks.getValue(errors, frame, node);
    const logKappaHalfWidth = getHalfWidth(tracks.logKappaError);
    const band = `${formatKappa(-logKappaHalfWidth)} to ${formatKappa(logKappaHalfWidth)}`;
    const thetaHalfWidth = getHalfWidth(tracks.thetaError).toFixed(2);
    return `κ = ${formatKappa(0)} (${band}), θ = ${theta} ± ${thetaHalfWidth}`;
  }
}
