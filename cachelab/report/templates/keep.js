// An update replaces a live output whole. What was open, chosen, scrolled and focused in the old one is carried over.
// JupyterLab keeps the element around an output, and each copy of the output has its own.
const keep = (root, key) => {
  const kept = ((root.closest(".jp-OutputArea-child") ?? window).cachelabKept ??= {});
  const old = kept[key];
  kept[key] = root;
  const name = (element) => [element.tagName, element.closest("[data-entry]")?.dataset.entry, element.dataset.of, element.closest("details, .plot, .trend")?.className, element.matches(".scroll")].join();
  const twin = (element) => [...root.querySelectorAll(element.tagName)].find((each) => name(each) === name(element));
  root.addEventListener("focusin", ({ target }) => (root.focused = target));
  root.addEventListener("focusout", () => setTimeout(() => root.isConnected && !root.contains(document.activeElement) && (root.focused = null)));
  root.scrolled = new Map(); // An element that has left the page forgets how far it was scrolled.
  root.addEventListener("scroll", ({ target }) => root.scrolled.set(target, [target.scrollLeft, target.scrollTop]), true);
  if (!old) return;
  for (const fold of old.querySelectorAll("details[open]")) twin(fold)?.setAttribute("open", "");
  if (old.open) root.open = true;
  const chosen = old.querySelector(".view")?.dataset.chosen;
  if (chosen) choose(root.querySelector(".view"), chosen);
  const [before, after] = [old, root].map((each) => each.querySelector(".events"));
  if (before && after) {
    after.className = before.className;
    after.style.height = before.style.height;
  }
  for (const [pane, place] of old.scrolled) {
    const same = twin(pane);
    same?.scrollTo(...place);
    if (same) root.scrolled.set(same, place);
  }
  if (old.focused) twin(old.focused)?.focus({ preventScroll: true });
};
