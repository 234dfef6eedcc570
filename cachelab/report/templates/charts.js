// Bundled with Vega into each page. Every chart's specification sits just before the element that shows it.
const options = { renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: { disableDefaultStyle: true } };
const AXIS = 76;

function fitted(spec, width) {
  for (const panel of spec.vconcat ?? [spec]) panel.width = width - AXIS;
  spec.config.legend = { columns: width < 480 ? 1 : width < 760 ? 2 : 4 };
  return spec;
}

for (const source of document.querySelectorAll('script[type="application/json"]')) {
  const element = source.nextElementSibling;
  let width, drawn;
  const draw = async () => {
    if (width === element.clientWidth) return;
    width = element.clientWidth;
    const spec = JSON.parse(source.textContent);
    drawn?.finalize();
    drawn = await vegaEmbed(element, element.matches(".alone") ? spec : fitted(spec, width), options);
    element.dataset.drawn = width;
  };
  new ResizeObserver(draw).observe(element);
}
