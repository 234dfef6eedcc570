// The output says that it has stopped, since that is all that a saved copy can know. It looks live only while
// newer ones keep arriving: none does after a reload, or once the kernel is gone.
const pulse = (root, { key, beat, sent, lasts, live }) => {
  const latest = (window.cachelabBeats ??= {});
  // The first one that this tab sees may be from the file. The clocks tell, and where they differ the next one does.
  if (!latest[key]) latest[key] = { beat, until: sent > performance.timeOrigin && Math.abs(Date.now() - sent) < lasts ? Date.now() + lasts : 0 };
  else if (beat > latest[key].beat) latest[key] = { beat, until: Date.now() + lasts };
  const left = beat === latest[key].beat ? latest[key].until - Date.now() : 0;
  if (!live || left <= 0) return;
  const parts = [...root.querySelectorAll("summary, pre, p")];
  const stopped = parts.map((part) => part.innerHTML);
  const fill = (texts) => parts.forEach((part, at) => (part.innerHTML = texts[at]));
  fill(live);
  setTimeout(() => fill(stopped), left);
};
