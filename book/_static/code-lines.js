// Wrap each line of a code block in a span whose --indent property book.css reads.
addEventListener("DOMContentLoaded", () => {
  const MAX_INDENT = 12; // characters; heuristic: a larger indent leaves too little width on a phone
  for (const code of document.querySelectorAll("article div.highlight pre")) {
    const textLines = code.textContent.split("\n");
    // Pygments closes its elements at the end of every line.
    const lines = code.innerHTML.split("\n").map((markup, lineIndex) => {
      const indent = textLines[lineIndex].search(/\S/);
      if (indent < 0) return markup;
      return `<span class="line" style="--indent: ${Math.min(indent, MAX_INDENT)}ch">${markup}</span>`;
    });
    code.innerHTML = lines.join("\n");
  }
});
