// DOM and formatting helpers. Strings are always inserted as text, never parsed as markup.

function getElement(id) {
  return document.getElementById(id);
}

function createElement(tag, properties = {}, ...children) {
  const newElement = Object.assign(document.createElement(tag), properties);
  newElement.append(...children);
  return newElement;
}

function createSvgElement(tag, attributes = {}, ...children) {
  const newElement = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) newElement.setAttribute(name, value);
  newElement.append(...children);
  return newElement;
}

function createLinkButton(text, onclick) {
  return createElement("button", { type: "button", className: "link", onclick }, text);
}

// A toolbar of buttons that is a single tab stop. The arrow keys move the focus within it.
function createToolbar(properties) {
  const onkeydown = (event) => {
    const { previousElementSibling: previous, nextElementSibling: next } = event.target;
    const targets = { ArrowLeft: previous, ArrowUp: previous, ArrowRight: next, ArrowDown: next };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    target?.focus();
  };
  return createElement("div", { ...properties, role: "toolbar", onkeydown });
}

function createLegendEntry(name, colour) {
  const swatch = createElement("span", { className: "swatch" });
  swatch.style.background = colour;
  return createElement("span", {}, swatch, name);
}

function formatNumber(value, digits = 3) {
  const grouping = { useGrouping: Math.abs(value) >= 10000 }; // a year has no comma
  if (Math.abs(value) >= 10 ** digits) return Math.round(value).toLocaleString("en", grouping);
  return String(Number(value.toPrecision(digits)));
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

// Convert `text` to lower case and strip its diacritics, for searching.
function normaliseText(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

// In a notebook or in the book, resize the iframe to the height of the page.
if (window.frameElement) {
  document.documentElement.classList.add("in-iframe");
  new ResizeObserver(() => {
    window.frameElement.style.height = `${document.body.offsetHeight + 1}px`;
  }).observe(document.body);
}
