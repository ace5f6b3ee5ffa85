// "whole" is the longest look-ahead. Other words before a figure, as in "more than 9", don't count.
const figure = (text) => (text.trim() === "whole" ? Infinity : parseFloat(text.match(/-?[\d.]+/)));

// A column's button sorts its table. Cells with no figure go last, in either direction.
for (const button of document.querySelectorAll(".sortable thead button")) {
  button.addEventListener("click", () => {
    const header = button.closest("th");
    const table = header.closest("table");
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";

    const text = (row) => row.cells[header.cellIndex].textContent;
    const byText = (a, b) => sign * text(a).localeCompare(text(b));
    const byFigure = (a, b) => {
      const [x, y] = [a, b].map((row) => figure(text(row)));
      return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
    };
    const rows = [...table.tBodies[0].rows];
    table.tBodies[0].append(...rows.sort(header.classList.contains("text") ? byText : byFigure));
  });
}

const contents = document.getElementById("contents");
contents.addEventListener("change", () => document.getElementById(contents.value).scrollIntoView());

// One clip plays at a time.
for (const clip of document.querySelectorAll("audio")) {
  clip.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== clip) other.pause();
  });
}
