// Decoding and lookup of the data from explorer/packing.py. A frame is an index into the snapshots
// that the page includes. A playhead is a frame that may be fractional.

const MISSING_LEVEL = 2 ** 16 - 1; // the uint16 value that encodes NaN

function decodeUint16(base64) {
  const bytes = atob(base64);
  const numbers = new Uint16Array(bytes.length / 2);
  return numbers.map((_, i) => bytes.charCodeAt(2 * i) + 256 * bytes.charCodeAt(2 * i + 1));
}

function dequantiseValues({ low, step, levels }) {
  const toValue = (level) => (level === MISSING_LEVEL ? NaN : low + step * level);
  return Float64Array.from(decodeUint16(levels), toValue);
}

// Wrap an angle `difference` to the range from -π to π.
function wrapAngle(difference) {
  return difference - 2 * Math.PI * Math.round(difference / (2 * Math.PI));
}

class Tracks {
  constructor(data) {
    Object.assign(this, data);
    this.nodeCount = this.names.length;
    this.lastFrame = this.times.length - 1;
    this.theta = dequantiseValues(data.theta);
    this.logKappa = dequantiseValues(data.logKappa);
    this.thetaError = data.thetaError && dequantiseValues(data.thetaError);
    this.logKappaError = data.logKappaError && dequantiseValues(data.logKappaError);
    this.spells = data.spells === null ? null : decodeUint16(data.spells);
    this.searchKeys = this.names.map((name, node) => [
      normaliseText(name),
      normaliseText(this.labels[node]),
    ]);
  }

  // Return the label of `node`, with its name if that differs.
  getFullName(node) {
    const [label, name] = [this.labels[node], this.names[node]];
    return label === name ? name : `${label} (${name})`;
  }

  // Return the node that matches `text` exactly, or else by prefix, or else by substring; null if
  // none does. Ties go to the largest node.
  findNode(text) {
    const query = normaliseText(text);
    const searches = [
      () => this.names.indexOf(text),
      () => this.names.findIndex((_, node) => this.getFullName(node) === text),
      () => this.searchKeys.findIndex((keys) => keys.includes(query)),
      () => this.searchKeys.findIndex((keys) => keys.some((key) => key.startsWith(query))),
      () => this.searchKeys.findIndex((keys) => keys.some((key) => key.includes(query))),
    ];
    return searches.map((search) => search()).find((node) => node >= 0) ?? null;
  }

  getValue(values, frame, node) {
    return values[frame * this.nodeCount + node];
  }

  getSeries(values, node) {
    return this.times.map((_, frame) => this.getValue(values, frame, node));
  }

  // Return the position of `node`, interpolated at `playhead`, with r from 0 to 1; null if absent.
  getPosition(node, playhead) {
    const frame = Math.round(playhead);
    let theta = this.getValue(this.theta, frame, node);
    let logKappa = this.getValue(this.logKappa, frame, node);
    if (Number.isNaN(theta)) return null;
    const adjacentFrame = frame + Math.sign(playhead - frame);
    if (!Number.isNaN(this.getValue(this.theta, adjacentFrame, node))) {
      const weight = Math.abs(playhead - frame);
      theta += weight * wrapAngle(this.getValue(this.theta, adjacentFrame, node) - theta);
      logKappa += weight * (this.getValue(this.logKappa, adjacentFrame, node) - logKappa);
    }
    return { theta, logKappa, r: this.computeRadius(logKappa) };
  }

  computeRadius(logKappa) {
    return clamp((this.unitRadius - 2 * logKappa) / this.radius, 0, 1);
  }

  getLinks(frame) {
    if (this.linkCache?.frame !== frame) {
      const spells = this.spells ?? [];
      const pairs = [];
      for (let i = 0; i < spells.length; i += 4) {
        const [first, last] = [spells[i + 2], spells[i + 3]];
        if (first <= frame && frame <= last) pairs.push([spells[i], spells[i + 1]]);
      }
      this.linkCache = { frame, pairs };
    }
    return this.linkCache.pairs;
  }

  getNeighbours(node, frame) {
    const incidentLinks = this.getLinks(frame).filter((pair) => pair.includes(node));
    return incidentLinks.map(([a, b]) => (a === node ? b : a)).sort((a, b) => a - b);
  }
}
