// A column's button sorts its table: figures from the largest, words from A. Unknown values stay last.
for (const button of document.querySelectorAll("th > button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement;
    const isFigure = header.matches(".n");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : isFigure;
    const value = ({ cells }) => cells[header.cellIndex].dataset.value ?? cells[header.cellIndex].textContent;
    const order = (a, b) => (isFigure ? a - b : a.localeCompare(b, "en", { numeric: true })) * (descending ? -1 : 1);
    const compare = (a, b) => !value(a) - !value(b) || order(value(a), value(b));
    const table = header.closest("table");
    // A total stays above its parts, and they move with it.
    for (const body of table.tBodies) body.append(...[...body.rows].filter((row) => !row.matches(".total")).sort(compare));
    table.append(...[...table.tBodies].sort((a, b) => compare(a.rows[0], b.rows[0])));
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
  });
}
