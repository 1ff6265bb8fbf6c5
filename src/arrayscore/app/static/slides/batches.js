// How each slide's densities compare with its marker's others, and correcting them.
import { button, byId, element } from "shared/dom.js";
import { propose } from "../preview.js";
import { inTurn } from "../turns.js";

const WAYS = {
  controls: "Correct by controls…",
  counterstain: "Correct the scanner…",
  accepting: "Accept as it is…",
  none: "Take back…",
};

let shownText = "";

export function showBatches(batches, refresh) {
  const text = JSON.stringify(batches);
  if (text === shownText) {
    return;
  }
  shownText = text;
  byId("batch-part").hidden = batches.length === 0;
  byId("batches").tBodies[0].replaceChildren(...batches.map((slide) => batchRow(slide, refresh)));
}

function batchRow(slide, refresh) {
  const buttons = slide.ways.map((way) => {
    const offer = () => inTurn(() => propose("slides/correct", { slide: slide.id, way }, refresh));
    const node = button(slide.differs ? "" : "quiet", offer, WAYS[way]);
    node.ariaLabel = `${WAYS[way]} ${slide.slide}`;
    return node;
  });
  const besideModel = slide.beside === "model" && element("div", "soft small", "beside its model's slides");
  const gain = slide.gain === 1 ? "" : `, × ${slide.gain}`;
  const row = element(
    "tr",
    "",
    element("td", "name", element("b", "", slide.slide)),
    element("td", "", slide.marker || "–", besideModel),
    ...[slide.counterstain, slide.controls, slide.patients].map((ratio) => element("td", "", percent(ratio))),
    element("td", "", element("span", slide.differs ? "chip warn" : "soft", slide.finding + gain)),
    element("td", "last", ...buttons),
  );
  row.dataset.slide = slide.id;
  return row;
}

function percent(ratio) {
  return ratio === null ? "–" : `${Math.round(100 * ratio)}%`;
}
