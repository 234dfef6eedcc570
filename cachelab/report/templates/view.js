// Choosing a response marks it wherever a Cache view shows it. An element names its response in `data-entry`.
const enliven = (root) => {
  root.addEventListener("click", (event) => {
    const source = event.target.closest("[data-entry]");
    if (!source) return;
    if (source.matches("button, tr")) event.preventDefault(); // What they do alone is for a page without scripts.
    if (source.matches("tr")) toggleRow(source);
    choose(source.closest(".view"), source.dataset.entry, source);
  });
  root.addEventListener("keydown", (event) => {
    const view = event.target.closest(".view");
    if (event.key === "Escape" && view) {
      if (event.target.matches(".event")) view.querySelector(".pair [aria-current]")?.focus();
      choose(view, "");
    }
    // JupyterLab would take these two keys for itself. With a modifier they stay its own.
    const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (plain && ["Enter", " "].includes(event.key) && event.target.matches("button, summary")) event.stopPropagation();
  });
  const resized = new ResizeObserver((changes) => changes.forEach(({ target }) => signpost(target.closest(".scroll, .event"))));
  for (const pane of root.querySelectorAll(".scroll, .event")) {
    pane.addEventListener("scroll", () => signpost(pane));
    resized.observe(pane.querySelector(":scope > table") ?? pane);
    resized.observe(pane);
  }
};

const choose = (view, entry, source) => {
  view.dataset.chosen = entry;
  showDetails(view.querySelector(".events"), entry, source);
  for (const element of view.querySelectorAll("[data-entry]")) {
    const chosen = element.dataset.entry === entry;
    element.ariaCurrent = chosen || null;
    if (chosen && element !== source) reveal(element);
  }
  source?.closest(".pair")?.scrollIntoView({ block: "nearest" });
  view.dispatchEvent(new CustomEvent("chosen", { detail: entry }));
};

// For a choice that is made under them, the details keep their height, so that nothing moves from under the pointer.
const showDetails = (panel, entry, source) => {
  if (!panel) return;
  const held = source && panel.compareDocumentPosition(source) & Node.DOCUMENT_POSITION_FOLLOWING;
  panel.style.height = held ? getComputedStyle(panel).height : "";
  for (const event of panel.querySelectorAll(".event")) event.classList.toggle("chosen", event.dataset.of === entry);
  if (!held) panel.classList.toggle("open", panel.querySelector(".chosen") !== null);
};

// Near the table's end, a blank takes the place of details that close. Else the rows would slide down.
const toggleRow = (row) => {
  const [table, pane] = [row.closest("table"), row.closest(".scroll")];
  const { scrollTop, clientHeight } = pane;
  table.style.marginBottom = "";
  row.querySelector("details").toggleAttribute("open");
  if (!scrollTop) return;
  table.style.marginBottom = `${Math.max(0, scrollTop + clientHeight - table.offsetTop - table.offsetHeight)}px`;
  pane.scrollTop = scrollTop;
};

// Scroll the list or the trend that holds an element, but not the page.
const reveal = (element) => {
  const pane = element.closest(".scroll");
  if (!pane) return;
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const top = pane.querySelector("th")?.getBoundingClientRect().bottom ?? outer.top;
  if (inner.top < top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - top;
  if (element.matches("button") && (inner.left < outer.left || inner.right > outer.right)) pane.scrollLeft += inner.left - outer.left - outer.width / 2;
};

// Tell the style where a pane has more than it shows. The trend starts at its end, and so scrolls from 0 down.
const signpost = (pane) => {
  const hidden = pane.scrollWidth - pane.clientWidth;
  const left = pane.matches(".trend *") ? hidden + pane.scrollLeft : pane.scrollLeft;
  pane.classList.toggle("overflows", hidden > 1);
  pane.classList.toggle("more-left", left > 1);
  pane.classList.toggle("more-right", hidden - left > 1);
  pane.classList.toggle("more-below", pane.scrollHeight - pane.clientHeight - pane.scrollTop > 12);
};
