// Evaluated in a page of the site by browsing.py. Returns one message per readability problem.
() => {
  const MIN_FONT_SIZE = 9; // px; heuristic limit of legibility
  const problems = [];
  const article = document.querySelector("article");
  const queryVisible = (selector) =>
    [...article.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const truncateText = (text) => text.replace(/\s+/g, " ").trim().slice(0, 70);
  const getOverflowWidth = (element) => element.scrollWidth - element.clientWidth;

  if (getOverflowWidth(document.documentElement) > 0) {
    problems.push("The page is wider than the screen.");
  }
  for (const output of queryVisible("mjx-merror, .output.stderr, .traceback")) {
    problems.push(`An error or warning shows: ${truncateText(output.textContent)}`);
  }
  for (const prose of queryVisible("section > :is(p, ul, ol), figcaption, table.verdicts")) {
    const raw = prose.innerText.match(/\$\S.*\$|\\[a-z]{3,}|\bnan\b/);
    if (raw) problems.push(`Raw text shows: ${truncateText(raw[0])}`);
  }

  const articleRight = article.getBoundingClientRect().right;
  for (const formula of window.MathJax?.startup?.document?.math ?? []) {
    const bounds = formula.typesetRoot.querySelector("mjx-math").getBoundingClientRect();
    const box = formula.typesetRoot.closest("div.math");
    const maxRight = box ? box.getBoundingClientRect().right : articleRight;
    if (bounds.right > maxRight + 1 && !formula.typesetRoot.closest("table")) {
      const excessWidth = Math.ceil(bounds.right - maxRight);
      problems.push(`A formula is ${excessWidth} px too wide: ${truncateText(formula.math)}`);
    }
  }

  for (const image of queryVisible("img")) {
    const name = image.closest("figure")?.id || truncateText(image.alt);
    if (!image.naturalWidth) problems.push(`An image is missing: ${name}`);
    if (image.alt.length <= 15) problems.push(`An image is not described: ${name}`);
    const sources = [...image.parentElement.querySelectorAll("source")];
    const activeSource = sources.find((source) => matchMedia(source.media).matches) ?? image;
    const fontSize = activeSource.dataset.smallestType * image.clientWidth;
    if (fontSize < MIN_FONT_SIZE) {
      problems.push(`A label is ${fontSize.toFixed(1)} px high in figure ${name}`);
    }
  }
  for (const figure of queryVisible("figure")) {
    if (!figure.querySelector("figcaption")?.textContent) {
      problems.push(`No caption: ${figure.id || truncateText(figure.textContent)}`);
    }
  }

  for (const table of queryVisible("table")) {
    const isClipped = [table, table.parentElement].some((box) => getOverflowWidth(box) > 1);
    const scrollHint = table.parentElement.previousElementSibling;
    if (isClipped && !(scrollHint?.matches(".scroll-cue") && scrollHint.checkVisibility())) {
      problems.push(`A table hides columns with no cue: ${truncateText(table.textContent)}`);
    }
  }
  return problems;
}
