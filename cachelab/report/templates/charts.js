// Every chart's specification sits just before the element that shows it. This runs after Vega and view.js.
const options = { renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: { disableDefaultStyle: true } };
const AXIS = 76, PADDING = 10;

enliven(document.querySelector("main"));

function fitted(spec, width, margin) {
  for (const panel of spec.vconcat ?? [spec]) panel.width = width - margin;
  spec.config.legend = { columns: width < 480 ? 2 : width < 760 ? 3 : 5, layout: { direction: width < 760 ? "vertical" : "horizontal" } };
  return spec;
}

// A finger cannot hover, so a tap shows the tooltip, until the next tap or scroll.
function showOnTap(chart) {
  chart.addEventListener("click", (event, item) => chart.tooltip()(null, event, item, item?.tooltip));
}
addEventListener("scroll", () => document.getElementById("vg-tooltip-element")?.classList.remove("visible"));

for (const source of document.querySelectorAll('script[type="application/json"]')) {
  const element = source.nextElementSibling;
  const view = element.closest(".view");
  const margin = element.closest(".full") ? PADDING : AXIS;
  let width, drawn;
  const mark = () => drawn?.view.signal("chosen", view.dataset.chosen).runAsync();
  view?.addEventListener("chosen", mark);
  const draw = async () => {
    if (width === element.clientWidth || element.clientWidth <= AXIS) return;
    width = element.clientWidth;
    const spec = JSON.parse(source.textContent);
    drawn?.finalize();
    drawn = await vegaEmbed(element, element.matches(".alone") ? spec : fitted(spec, width, margin), options);
    showOnTap(drawn.view);
    if (view) {
      drawn.view.addEventListener("click", (_, item) => item?.datum?.entry_id && item.tooltip && choose(view, item.datum.entry_id));
      await mark();
    }
    element.dataset.drawn = width;
  };
  new ResizeObserver(draw).observe(element);
  draw(); // Also in a closed fold, of which the observer says nothing.
}
