// Canvas rendering of the disc: nodes, links, and the selected node's trail and confidence region.

const ACCENT_COLOUR = "#C4008F"; // no group and no scale has this colour
const Z_95 = 1.96; // the normal quantile for a two-sided 95% interval

// Display heuristics, which trade detail against clutter and drawing time.
// tests/book/pages/test_explorer.py draws and taps the disc.
const TRAIL_FRAMES = 30;
const MAX_HUB_LABELS = 8;
const MAX_LINKS_DRAWN = 5000;
const HIT_RADIUS = 16; // maximum distance from a tap or pointer to a node, in pixels

class Disc {
  constructor(canvas, tracks) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    this.tracks = tracks;
    this.points = [];
    this.maxLogKappa = tracks.logKappa.reduce((max, value) => (value > max ? value : max), -Infinity);
  }

  draw({ playhead, selected, hovered, colours, showAllLinks }) {
    if (!this.resetCanvas()) return;
    const frame = Math.round(playhead);
    this.points = this.tracks.names.map((_, node) =>
      this.projectToCanvas(this.tracks.getPosition(node, playhead)),
    );
    const neighbours = selected === null ? [] : this.tracks.getNeighbours(selected, frame);
    if (showAllLinks) this.drawLinks(this.tracks.getLinks(frame), "rgb(110 110 110 / 0.16)");
    this.drawLinks(neighbours.map((neighbour) => [selected, neighbour]), "rgb(40 40 40 / 0.3)");
    const linkedNodes = new Set([selected, ...neighbours]);
    this.drawNodes(colours, (node) => neighbours.length > 0 && !linkedNodes.has(node));
    if (selected !== null) {
      this.drawConfidenceRegion(selected, playhead);
      this.drawTrail(selected, playhead);
    }
    const highlightedNodes = [selected, hovered].filter((node) => this.points[node]);
    highlightedNodes.forEach((node) => this.drawRing(this.points[node]));
    this.drawLabels(highlightedNodes);
  }

  resetCanvas() {
    this.size = this.canvas.clientWidth;
    if (!this.size) return false;
    this.canvas.width = this.canvas.height = Math.round(this.size * devicePixelRatio);
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.centre = this.size / 2;
    this.discRadius = this.centre - 8;
    this.context.arc(this.centre, this.centre, this.discRadius, 0, 2 * Math.PI);
    this.strokePath("#aaa", 1);
    return true;
  }

  projectToCanvas(position) {
    if (!position) return null;
    const areaScale = Math.min(1, 25 / Math.sqrt(this.tracks.nodeCount)) * (this.size / 480);
    const area = areaScale * (5 + 50 * Math.exp((position.logKappa - this.maxLogKappa) / 2));
    return {
      x: this.centre + this.discRadius * position.r * Math.cos(position.theta),
      y: this.centre - this.discRadius * position.r * Math.sin(position.theta),
      radius: Math.sqrt(area),
    };
  }

  findNodeAt(event) {
    const box = this.canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const distances = this.points.map((point) =>
      point ? Math.hypot(point.x - x, point.y - y) : Infinity,
    );
    const node = distances.indexOf(Math.min(...distances));
    return distances[node] < HIT_RADIUS ? node : null;
  }

  strokePath(colour, width) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke();
    this.context.beginPath();
  }

  fillPath(colour) {
    this.context.fillStyle = colour;
    this.context.fill();
    this.context.beginPath();
  }

  drawSegment(from, to, colour, width) {
    if (!from || !to) return;
    this.context.moveTo(from.x, from.y);
    this.context.lineTo(to.x, to.y);
    this.strokePath(colour, width);
  }

  drawLinks(pairs, colour) {
    const stride = Math.ceil(pairs.length / MAX_LINKS_DRAWN);
    for (let i = 0; i < pairs.length; i += stride) {
      const [source, target] = pairs[i];
      this.drawSegment(this.points[source], this.points[target], colour, 0.7);
    }
  }

  drawNodes(colours, isFaint) {
    this.points.forEach((point, node) => {
      if (!point) return;
      this.context.globalAlpha = isFaint(node) ? 0.55 : 0.95;
      this.context.arc(point.x, point.y, point.radius, 0, 2 * Math.PI);
      this.fillPath(colours[node]);
    });
    this.context.globalAlpha = 1;
  }

  drawRing(point) {
    this.context.arc(point.x, point.y, point.radius + 2.5, 0, 2 * Math.PI);
    this.strokePath(ACCENT_COLOUR, 2);
  }

  drawTrail(node, playhead) {
    let laterPoint = this.points[node];
    const latestFrame = Math.floor(playhead);
    for (let age = 0; age <= Math.min(TRAIL_FRAMES, latestFrame); age++) {
      const point = this.projectToCanvas(this.tracks.getPosition(node, latestFrame - age));
      this.context.globalAlpha = 1 - age / (TRAIL_FRAMES + 1);
      this.drawSegment(laterPoint, point, ACCENT_COLOUR, 2);
      laterPoint = point ?? laterPoint;
    }
    this.context.globalAlpha = 1;
  }

  // Draw the annular sector that the 95% intervals of θ and κ span.
  drawConfidenceRegion(node, playhead) {
    const { tracks } = this;
    const position = tracks.getPosition(node, playhead);
    if (!position || !tracks.thetaError) return;
    const frame = Math.round(playhead);
    const thetaHalfWidth = Math.min(Z_95 * tracks.getValue(tracks.thetaError, frame, node), Math.PI);
    const logKappaHalfWidth = Z_95 * tracks.getValue(tracks.logKappaError, frame, node);
    const outerRadius = this.discRadius * tracks.computeRadius(position.logKappa - logKappaHalfWidth);
    const innerRadius = this.discRadius * tracks.computeRadius(position.logKappa + logKappaHalfWidth);
    const [from, to] = [-position.theta - thetaHalfWidth, -position.theta + thetaHalfWidth];
    this.context.arc(this.centre, this.centre, outerRadius, from, to);
    this.context.arc(this.centre, this.centre, innerRadius, to, from, true);
    this.fillPath(`${ACCENT_COLOUR}22`);
  }

  // Label the highlighted nodes, then each of the largest nodes whose label overlaps no other.
  drawLabels(highlightedNodes) {
    const { context } = this;
    const hubs = this.points.flatMap((point, node) => (point ? [node] : [])).slice(0, MAX_HUB_LABELS);
    const labelBoxes = [];
    context.lineJoin = "round";
    for (const node of new Set([...highlightedNodes, ...hubs])) {
      const isHighlighted = highlightedNodes.includes(node);
      const text = this.tracks.tags[node];
      context.font = `${isHighlighted ? "bold " : ""}12px system-ui, sans-serif`;
      const point = this.points[node];
      const width = context.measureText(text).width;
      const x = clamp(point.x + point.radius + 3, 0, this.size - width);
      const y = Math.max(point.y - point.radius - 2, 12);
      const overlaps = (box) => x < box.x + box.width && box.x < x + width && Math.abs(box.y - y) < 15;
      if (!isHighlighted && labelBoxes.some(overlaps)) continue;
      labelBoxes.push({ x, y, width });
      context.strokeStyle = "rgb(255 255 255 / 0.85)";
      context.lineWidth = 3;
      context.strokeText(text, x, y);
      context.fillStyle = "#222";
      context.fillText(text, x, y);
    }
  }
}
