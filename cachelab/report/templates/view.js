// Choosing a response marks it wherever a Cache view shows it. An element names its response in `data-entry`.
const enliven = (root) => {
  root.addEventListener("click", ({ target }) => {
    const source = target.closest("[data-entry]");
    if (source) choose(source.closest(".view"), source.dataset.entry, source);
  });
  // The script opens the details itself, so that a second click does not close them.
  for (const button of root.querySelectorAll("button[popovertarget]")) button.popoverTargetAction = "show";
  root.addEventListener("keydown", (event) => {
    const view = event.target.closest(".view");
    if (event.key === "Escape" && view) choose(view, "");
    // JupyterLab would take these two keys for itself. With a modifier they stay its own.
    const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (plain && ["Enter", " "].includes(event.key) && event.target.matches("button, summary")) event.stopPropagation();
  });
};

const choose = (view, entry, source) => {
  view.dataset.chosen = entry;
  for (const element of view.querySelectorAll("[data-entry]")) {
    const chosen = element.dataset.entry === entry;
    element.ariaCurrent = chosen || null;
    element.popoverTargetElement?.togglePopover(chosen);
    if (chosen && element !== source) reveal(element);
  }
  if (source?.popoverTargetElement) view.querySelector(".events").scrollIntoView({ block: "nearest" });
  view.dispatchEvent(new CustomEvent("chosen", { detail: entry }));
};

// Scroll the list or the trend that holds an element, but not the page.
const reveal = (element) => {
  const pane = element.closest(".scroll");
  if (!pane) return;
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - 32;
  if (inner.left < outer.left || inner.left + 24 > outer.right) pane.scrollLeft += inner.left - outer.left;
};
