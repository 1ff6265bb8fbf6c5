// One spot at full size, in a dialog.
import { headline, origin, reasons, scoreTable } from "shared/describe.js";
import { byId, element } from "shared/dom.js";
import { layers } from "shared/pictures.js";
import { Stage } from "shared/stage.js";

const dialog = byId("viewer");
const stage = new Stage(byId("stage"), byId("canvas"), byId("ruler"));
const overlaySwitches = document.querySelectorAll(".overlay-switch");

// The spots that the arrows lead through, and the place of the one that is shown.
let browsed = [];
let position = 0;

const KEYS = {
  arrowleft: () => openSpot(browsed, position - 1),
  arrowright: () => openSpot(browsed, position + 1),
  0: () => stage.fit(),
  "+": () => stage.zoomIn(),
  "=": () => stage.zoomIn(),
  "-": () => stage.zoomOut(),
  n: () => showOverlay(document.body.classList.contains("no-overlay")),
  p: () => document.body.classList.toggle("with-pixels"),
};

export function startViewer() {
  byId("back").onclick = KEYS.arrowleft;
  byId("on").onclick = KEYS.arrowright;
  byId("close").onclick = () => dialog.close();
  for (const box of overlaySwitches) {
    box.onchange = () => showOverlay(box.checked);
  }
  document.onkeydown = (event) => {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (dialog.open && !isShortcut) {
      KEYS[event.key.toLowerCase()]?.();
    }
  };
}

export function openSpot(spots, index) {
  const spot = spots[index];
  if (!spot) {
    return;
  }
  browsed = spots;
  position = index;
  byId("name").textContent = spot.spot;
  byId("position").textContent = `${index + 1} of ${spots.length}`;
  byId("details").className = spot.refer ? "refer" : "";
  byId("details").replaceChildren(
    element("div", "soft", origin(spot)),
    ...headline(spot),
    ...reasons(spot),
    scoreTable(spot),
  );
  if (!dialog.open) {
    dialog.showModal(); // first, since the picture is fitted to the dialog's size
  }
  if (spot.picture) {
    stage.show(layers(spot), spot.size_um);
  } else {
    stage.show([]);
  }
}

function showOverlay(isShown) {
  document.body.classList.toggle("no-overlay", !isShown);
  for (const box of overlaySwitches) {
    box.checked = isShown;
  }
}
