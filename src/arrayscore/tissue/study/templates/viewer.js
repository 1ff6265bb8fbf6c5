// One spot at full size, with pan and zoom.
const viewer = { list: [], index: 0, x: 0, y: 0, width: 0, widthUm: 0, aspect: 1 };
const stage = byId("stage");

function openSpot(list, index) {
  const spot = list[index];
  if (!spot) return;
  const [widthUm, heightUm] = spot.picture ? spot.size_um : [1, 1];
  Object.assign(viewer, { list, index, widthUm, aspect: heightUm / widthUm });
  byId("name").textContent = spot.spot;
  byId("position").textContent = `${index + 1} of ${list.length}`;
  byId("details").className = spot.refer ? "refer" : "";
  byId("details").replaceChildren(
    element("div", "soft", origin(spot)), ...headline(spot), ...reasons(spot), scoreTable(spot));
  byId("canvas").replaceChildren(...(spot.picture ? pictures(spot, endings.view) : []));
  byId("ruler").hidden = !spot.picture;
  if (!byId("viewer").open) byId("viewer").showModal();
  fit();
}

function fit() {
  viewer.width = Math.min(stage.clientWidth, stage.clientHeight / viewer.aspect);
  viewer.x = (stage.clientWidth - viewer.width) / 2;
  viewer.y = (stage.clientHeight - viewer.width * viewer.aspect) / 2;
  place();
}

function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const change = Math.min(Math.max(viewer.width * factor, 200), Math.max(viewer.widthUm * 12, 2000)) / viewer.width;
  viewer.x = x - (x - viewer.x) * change;
  viewer.y = y - (y - viewer.y) * change;
  viewer.width *= change;
  place();
}

function place() {
  const { x, y, width, widthUm, aspect } = viewer;
  byId("canvas").style.cssText = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${width * aspect}px`;
  const length = [10, 20, 50, 100, 200, 500].find((um) => um * width / widthUm > 70) ?? 1000;
  byId("ruler").textContent = `${length} µm`;
  byId("ruler").style.width = `${length * width / widthUm}px`;
}

function showOverlay(shown) {
  document.body.classList.toggle("no-overlay", !shown);
  for (const box of document.querySelectorAll(".overlay-switch")) box.checked = shown;
}

const step = (by) => openSpot(viewer.list, viewer.index + by);
byId("back").onclick = () => step(-1);
byId("on").onclick = () => step(1);
byId("close").onclick = () => byId("viewer").close();
for (const box of document.querySelectorAll(".overlay-switch")) box.onchange = () => showOverlay(box.checked);

stage.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
};
stage.ondblclick = (event) => zoom(2, event.offsetX, event.offsetY);
stage.onpointerdown = (event) => stage.setPointerCapture(event.pointerId);
stage.onpointermove = (event) => {
  if (!stage.hasPointerCapture(event.pointerId)) return;
  viewer.x += event.movementX;
  viewer.y += event.movementY;
  place();
};
document.onkeydown = (event) => {
  if (!byId("viewer").open || event.ctrlKey || event.metaKey || event.altKey) return;
  ({
    arrowleft: () => step(-1), arrowright: () => step(1), 0: fit,
    "+": () => zoom(1.5), "=": () => zoom(1.5), "-": () => zoom(1 / 1.5),
    n: () => showOverlay(document.body.classList.contains("no-overlay")),
  })[event.key.toLowerCase()]?.();
};
