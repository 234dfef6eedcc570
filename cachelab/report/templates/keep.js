// An update replaces a live output whole. What was open, chosen and focused in the old one is carried over.
const keep = (root, key) => {
  const kept = (window.cachelabKept ??= {});
  const old = kept[key];
  kept[key] = root;
  const name = (element) => [element.tagName, element.closest("[data-entry]")?.dataset.entry, element.closest("details, .plot")?.className].join();
  const twin = (element) => [...root.querySelectorAll(element.tagName)].find((each) => name(each) === name(element));
  root.addEventListener("focusin", ({ target }) => (root.focused = target));
  root.addEventListener("focusout", () => setTimeout(() => root.isConnected && !root.contains(document.activeElement) && (root.focused = null)));
  root.addEventListener("scroll", ({ target }) => (target.keptTop = target.scrollTop), true);
  if (!old) return;
  for (const fold of old.querySelectorAll("details[open]")) twin(fold)?.setAttribute("open", "");
  if (old.open) root.open = true;
  const chosen = old.querySelector(".view")?.dataset.chosen;
  if (chosen) choose(root.querySelector(".view"), chosen);
  const [before, after] = [old, root].map((each) => each.querySelector(".rows .scroll"));
  if (before?.keptTop && after) after.scrollTop = before.keptTop;
  if (old.focused) twin(old.focused)?.focus({ preventScroll: true });
};
