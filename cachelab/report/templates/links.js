// The address names a part of the page. That part is opened and shown, and the keyboard goes on from there.
const follow = () => {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  (target.querySelector("summary") ?? target).focus({ preventScroll: true });
  target.scrollIntoView();
};

follow();
addEventListener("hashchange", follow);
// A second click on one link leaves the address as it is, so nothing else tells of it.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && setTimeout(follow));
