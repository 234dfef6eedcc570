// The charts' tooltip: a finger can call it up, and it stays on the screen.
const FINGER = 22, EDGE = 4; // Pixels.
const tooltip = () => document.querySelector("#vg-tooltip-element.visible");
const hideTooltip = () => tooltip()?.classList.remove("visible");
let reach = 0;

addEventListener("scroll", hideTooltip);
addEventListener("pointerdown", ({ pointerType }) => {
  reach = pointerType === "mouse" ? 0 : FINGER;
  hideTooltip();
}, true);

// A finger cannot hover, so a tap shows the tooltip, until the next tap or scroll. `then` gets the item that has it.
function onTap(chart, then) {
  chart.addEventListener("click", (event, touched) => {
    const item = touched?.text && touched.tooltip ? touched : (nearestSymbol(chart, event) ?? touched);
    chart.tooltip()(null, event, item, item?.tooltip);
    if (item?.tooltip) then(item);
  });
}

// A symbol is much smaller than a fingertip.
function nearestSymbol(chart, { clientX, clientY }) {
  let nearest, least = reach;
  for (const symbol of chart.container().querySelectorAll(".mark-symbol.role-mark path")) {
    const { x, y, width, height } = symbol.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    if (symbol.__data__.tooltip && distance < least) [nearest, least] = [symbol.__data__, distance];
  }
  return nearest;
}

// Vega tries the four corners around the pointer, and then gives up. This runs after it.
function keepOnScreen({ clientY }) {
  const tip = tooltip();
  if (!tip) return;
  const [left, top] = [visualViewport.offsetLeft + EDGE, visualViewport.offsetTop + EDGE];
  const [width, height] = [visualViewport.width - 2 * EDGE, visualViewport.height - 2 * EDGE];
  tip.style.scale = Math.min(1, width / tip.offsetWidth, height / tip.offsetHeight);
  const box = tip.getBoundingClientRect();
  const y = tip.offsetTop < top - EDGE ? clientY + 10 : tip.offsetTop;
  tip.style.left = `${Math.max(left, Math.min(tip.offsetLeft, left + width - box.width))}px`;
  tip.style.top = `${Math.max(top, Math.min(y, top + height - box.height))}px`;
}
for (const type of ["pointermove", "click"]) addEventListener(type, keepOnScreen);
