// Teaching: a click marks one cell, and a drag brushes over many.
const brush = { cell: null, points: [], last: "tumour", timer: null };

function takeBrush(cell) {
  Object.assign(brush, { cell, points: [], last: cell ?? brush.last });
  if (cell) takePen(null);
  view.locked = stage.classList.toggle("drawing", Boolean(cell || pen.kind));
  byId("teaching").hidden = !cell;
  document.querySelector("[data-key=b]")?.setAttribute("aria-pressed", Boolean(cell));
  for (const button of document.querySelectorAll("[data-cell]")) button.setAttribute("aria-pressed", button.dataset.cell === cell);
  if (cell) showLesson();
}

async function showLesson() {
  clearTimeout(brush.timer);
  const { notes, turned, behind } = await ask("teaching").catch(() => ({ notes: [] }));
  const progress = behind ? `Applying it to ${behind} more spots…` : `${turned} patient${turned === 1 ? " has" : "s have"} changed status through this sitting's teaching.`;
  const lines = notes.length ? [...notes, [progress]] : [["Mark some tumour cells and some others, on a few spots. The whole study learns from them."]];
  byId("lesson").replaceChildren(...lines.map(([text, warns]) => element("span", warns ? "warning" : "", `${text} `)));
  if (behind) brush.timer = setTimeout(showLesson, 400);
  else if (brush.behind) act(async () => {
    await followQueue();
    if (byId("map").open) await openMap(shownSlide);
  });
  brush.behind = behind;
}

function extendStroke(event) {
  const [to, from] = [pixelAt(event), brush.points.at(-1)];
  // A quick hand leaves gaps between events, which would miss cells.
  const steps = from ? Math.floor(Math.hypot(to[0] - from[0], to[1] - from[1]) * desk.spot.mpp / 3) : 0;
  for (let k = 1; k <= steps; k += 1) brush.points.push(from.map((at, axis) => Math.round(at + (to[axis] - at) * k / steps)));
  if (!from) brush.points.push(to);
  drawRegions();
  const style = `stroke-width: ${2 * data.brush_um / desk.spot.mpp}px`;
  byId("canvas").querySelector("svg").append(drawn("path", { class: "stroke", style, d: `M${brush.points.join("L")}` }));
}

stage.addEventListener("pointerdown", (event) => {
  if (!brush.cell || !desk.spot?.picture) return;
  view.locked = !event.shiftKey && event.button === 0;
  if (view.locked) extendStroke(event);
});
stage.addEventListener("pointermove", (event) => { if (brush.points.length) extendStroke(event); });
stage.addEventListener("pointerup", () => {
  const { cell, points } = brush;
  if (!points.length) return;
  const { id } = desk.spot;
  brush.points = [];
  act(async () => {
    if (desk.spot?.id !== id) return;
    const isStroke = points.length > 2;
    await send("marks", { cell, points: isStroke ? points : points.slice(0, 1), brush: isStroke }).finally(drawRegions);
    showLesson();
  });
});
for (const button of document.querySelectorAll("[data-cell]")) button.onclick = () => { button.blur(); takeBrush(button.dataset.cell); };
