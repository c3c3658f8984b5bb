// Show a hint above each table that overflows horizontally, because phones hide the scroll bar.
addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("article table:not(.verdicts)")) {
    const container = table.parentElement;
    if (container.tagName !== "DIV") continue;
    const scrollHint = document.createElement("p");
    scrollHint.className = "scroll-cue";
    scrollHint.textContent = "Scroll sideways for more columns →";
    container.before(scrollHint);
    const updateScrollHint = () => {
      scrollHint.hidden = container.scrollWidth <= container.clientWidth + 1;
      container.tabIndex = scrollHint.hidden ? -1 : 0;
    };
    const observer = new ResizeObserver(updateScrollHint);
    observer.observe(container);
    observer.observe(table);
    updateScrollHint();
  }
});
