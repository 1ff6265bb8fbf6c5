// The editor of a slide's grid.
import { byId, pageData } from "shared/dom.js";
import { inTurn } from "../turns.js";
import { Viewer, fetchSlide } from "../viewer/viewer.js";
import { drawGrid } from "./layer.js";
import { startPanel } from "./panel.js";
import { startPointer } from "./pointer.js";
import { loadGrid, onChange, state } from "./state.js";

const viewer = new Viewer(byId("stage"));
viewer.addLayer(drawGrid);
onChange(() => viewer.redraw());
startPointer(viewer);
startPanel(viewer);

inTurn(async () => {
  const [slide] = await Promise.all([fetchSlide(pageData.slide_id), loadGrid()]);
  viewer.show({ ...slide, box: state.others.length > 0 ? slide.bounds : slide.box });
  byId("stage").focus();
});
