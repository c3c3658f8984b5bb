// Node colours and their legend.

const NODE_COLOUR = "#0072B2";
const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

// Interpolate the viridis colour map linearly at `fraction`, from 0 to 1.
function interpolateViridis(fraction) {
  const position = fraction * (VIRIDIS.length - 1);
  const lowerIndex = Math.min(Math.floor(position), VIRIDIS.length - 2);
  const interpolateChannel = (low, channel) =>
    low + (position - lowerIndex) * (VIRIDIS[lowerIndex + 1][channel] - low);
  return `rgb(${VIRIDIS[lowerIndex].map(interpolateChannel).map(Math.round)})`;
}

// The scale spans the 2nd to the 98th percentile, a heuristic that stops outliers from compressing it.
function buildContinuousColouring(values, unknownColour) {
  const finiteValues = values.filter(Number.isFinite).sort((a, b) => a - b);
  const trimCount = Math.floor(0.02 * finiteValues.length);
  const [low, high] = [finiteValues[trimCount], finiteValues.at(-1 - trimCount)];
  const getColour = (value) => interpolateViridis(clamp((value - low) / (high - low || 1), 0, 1));
  const colourBar = createElement("span", { className: "colour-bar" });
  colourBar.style.background = `linear-gradient(to right, ${VIRIDIS.map((rgb) => `rgb(${rgb})`)})`;
  const createLabel = (text) => createElement("span", { className: "number" }, text);
  const legend = [
    createLabel((low > finiteValues[0] ? "≤ " : "") + formatNumber(low)),
    colourBar,
    createLabel((high < finiteValues.at(-1) ? "≥ " : "") + formatNumber(high)),
  ];
  if (finiteValues.length < values.length) legend.push(createLegendEntry("not given", unknownColour));
  return {
    colours: values.map((value) => (Number.isNaN(value) ? unknownColour : getColour(value))),
    legend,
  };
}

function buildColouring(tracks, attribute) {
  if (!attribute) return { colours: tracks.names.map(() => NODE_COLOUR), legend: [] };
  if (attribute.scale) {
    return buildContinuousColouring([...dequantiseValues(attribute.scale)], tracks.unknownColour);
  }
  return {
    colours: attribute.groupOf.map((group) => attribute.colours[group]),
    legend: attribute.groups.map((name, group) => createLegendEntry(name, attribute.colours[group])),
  };
}
