// Drawing round a region. Its corners are in the pixels of the slide or spot file.
const pen = { kind: null, ring: [] };

function takePen(kind) {
  if (kind) takeBrush(null);
  Object.assign(pen, { kind: pen.kind === kind ? null : kind, ring: [] });
  view.locked = stage.classList.toggle("drawing", Boolean(pen.kind));
  for (const [key, own] of [["e", "skip"], ["r", "score"]]) {
    document.querySelector(`[data-key=${key}]`)?.setAttribute("aria-pressed", pen.kind === own);
  }
}

function drawRegions() {
  const { spot } = desk;
  byId("canvas").querySelector("svg")?.remove();
  if (!spot?.picture) return;
  const regions = [...spot.regions, ...(pen.ring.length ? [{ kind: pen.kind, rings: [pen.ring] }] : [])];
  byId("canvas").append(drawn("svg", { viewBox: [...spot.corner, ...spot.size_um.map((um) => um / spot.mpp)].join(" ") },
    ...regions.map(({ kind, rings }) => drawn("path", { class: kind, d: rings.map((ring) => `M${ring.join("L")}Z`).join("") }))));
}

function pixelAt(event) {
  const scale = view.widthUm / desk.spot.mpp / view.width;
  return [event.offsetX - view.x, event.offsetY - view.y].map((at, axis) => Math.round(desk.spot.corner[axis] + at * scale));
}

stage.addEventListener("pointermove", (event) => {
  if (!pen.kind || !desk.spot?.picture || !stage.hasPointerCapture(event.pointerId)) return;
  pen.ring.push(pixelAt(event));
  drawRegions();
});

stage.addEventListener("pointerup", () => {
  const { kind, ring } = pen;
  if (!kind) return;
  takePen(null);
  act(() => send("regions", { kind, ring }));
});
