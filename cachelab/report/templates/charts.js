// Every chart's specification sits just before the element that shows it. This runs after Vega, view.js and tooltip.js.
const options = { renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: { disableDefaultStyle: true } };
const AXIS = 76, PADDING = 10;
const PAPER = 710; // Between the margins of A4 and of Letter.

enliven(document.querySelector("main"));

function fitted(spec, width, margin) {
  for (const panel of spec.vconcat ?? [spec]) panel.width = width - margin;
  spec.config.legend = { columns: width < 480 ? 2 : width < 700 ? 3 : 5, layout: { direction: width < 700 ? "vertical" : "horizontal" } };
  return spec;
}

// Vega-Lite cannot move a selection, so this adds to what it compiles: a zoom centres on a sought response that it lacks.
function panning(compiled, zoom) {
  const ends = `${zoom}_x`, x = `scale("${zoom}_strip_x", event.detail)`, half = `span(${ends}) / 2`;
  const centred = `clampRange([${x} - ${half}, ${x} + ${half}], 0, range("${zoom}_strip_x")[1])`;
  compiled.marks.at(-1).signals.find(({ name }) => name === ends).on.push({
    events: { source: "window", type: "seek" },
    update: `span(${ends}) && !inrange(${x}, ${ends}, false, false) ? ${centred} : ${ends}`,
  });
  return compiled;
}

// The timeline of a Cache view. It marks the response that is chosen there, and keeps its zoom when it is drawn again.
function timeline(view) {
  let chart, zoom, responses;
  view.addEventListener("chosen", async () => {
    const row = responses?.find(({ entry_id }) => entry_id === view.dataset.chosen);
    await chart?.signal("chosen", view.dataset.chosen).runAsync();
    if (row) dispatchEvent(new CustomEvent("seek", { detail: row.response }));
  });
  return async (element, spec) => {
    const selection = spec.params.find((param) => param.select);
    const range = chart?.signal(zoom).response;
    if (range) selection.value = { x: range };
    spec.params.find(({ name }) => name === "chosen").value = view.dataset.chosen ?? "";
    [zoom, responses] = [selection.name, spec.datasets[spec.data.name]];
    const drawn = await vegaEmbed(element, spec, { ...options, patch: (compiled) => panning(compiled, zoom) });
    chart = drawn.view;
    return drawn;
  };
}

// A mark that stands for a finding leads to it.
const findingOf = (item) => document.getElementById(`finding-${item?.datum?.finding}`);
function openFinding(item) {
  if (!findingOf(item)) return;
  location.hash = findingOf(item).id;
  follow();
}

for (const source of document.querySelectorAll('script[type="application/json"]')) {
  const element = source.nextElementSibling;
  const view = element.closest(".view");
  const margin = element.closest(".full") ? PADDING : AXIS;
  const embed = view ? timeline(view) : (element, spec) => vegaEmbed(element, spec, options);
  let width, drawn;
  const draw = async (room) => {
    if (width === room || room <= AXIS) return;
    width = room;
    const spec = JSON.parse(source.textContent);
    drawn?.finalize();
    drawn = await embed(element, element.matches(".alone") ? spec : fitted(spec, width, margin));
    onTap(drawn.view, (item) => (view ? item.datum.entry_id && choose(view, item.datum.entry_id) : openFinding(item)));
    drawn.view.addEventListener("pointerover", ({ target }, item) => findingOf(item) && (target.style.cursor = "pointer"));
    element.dataset.drawn = width;
  };
  const fit = () => draw(element.clientWidth);
  new ResizeObserver(fit).observe(element);
  fit(); // Also in a closed fold, of which the observer says nothing.
  addEventListener("beforeprint", () => draw(PAPER));
  addEventListener("afterprint", fit);
}
