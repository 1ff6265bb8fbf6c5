// The list of spots, the picture, and the machine's answer.
import { button, byId, element, image, pageData, setPressed } from "shared/dom.js";
import { Stage } from "shared/stage.js";
import { counted, dotted, percent } from "shared/words.js";
import { drawFields } from "pack/fields.js";
import { change, decisionOf, isDone, isKept, markerOf, spotOf, work } from "pack/work.js";

const DOTS_BELOW = 0.8; // screen pixels to a µm, under which the overlay's rings become dots

export const stage = new Stage(byId("stage"), byId("canvas"), byId("ruler"));

const numbers = pageData.spots.map((_, index) => index + 1);
const lines = numbers.map((number) => {
  const label = element("span", "soft", markerOf(number).label);
  return button("", () => change({ number }), element("b", "", String(number)), label);
});
let shownNumber = null;

export function startView() {
  for (const line of lines) {
    byId("spots").append(line);
  }
  // Dots would hide the tissue, so they are pale.
  stage.onMove = () => {
    const pxPerUm = stage.width / spotOf().size_um[0];
    byId("stage").classList.toggle("from-afar", pxPerUm < DOTS_BELOW);
  };
  addEventListener("resize", () => stage.fit());
}

export function draw() {
  byId("not-kept").hidden = isKept;
  byId("kept").textContent = isKept ? "Your work is kept in this browser" : "";
  if (shownNumber !== work.number) {
    shownNumber = work.number;
    drawSpot();
  }
  for (const number of numbers) {
    const line = lines[number - 1];
    line.classList.toggle("done", isDone(number));
    line.ariaCurrent = String(number === work.number);
    line.tabIndex = number === work.number ? 0 : -1;
  }
  const doneCount = numbers.filter(isDone).length;
  byId("count").textContent = `${doneCount} of ${numbers.length} scored`;
  byId("progress").max = numbers.length;
  byId("progress").value = doneCount;
  if (!pageData.blind) {
    setPressed(byId("accept"), decisionOf().accepted);
  }
  drawFields();
}

/** Go to the next spot or the previous. After the last, say what is left to do. */
export function step(by) {
  const number = work.number + by;
  if (number > numbers.length) {
    showEnd();
  } else if (number > 0) {
    change({ number });
  }
}

export function toggleCells() {
  setPressed(byId("cells"), !byId("stage").classList.toggle("no-cells"));
}

function showEnd() {
  const open = numbers.filter((number) => !isDone(number));
  const sendBack = "Save your scores, and send the file back.";
  if (open.length === 0) {
    byId("end-title").textContent = "All spots are scored";
    byId("end-words").textContent = sendBack;
  } else {
    byId("end-title").textContent = `${counted(open.length, "spot")} still to score`;
    byId("end-words").textContent = "You can send back what you have so far, and the rest later.";
  }
  byId("end-back").textContent = open.length > 0 ? `Go to spot ${open[0]}` : "Back";
  byId("end-back").onclick = () => change({ number: open[0] ?? work.number });
  byId("end").showModal();
}

function drawSpot() {
  const spot = spotOf();
  const picture = image("", spot.picture, `Spot ${work.number}`);
  picture.onerror = () => {
    if (picture.isConnected) {
      byId("no-picture").hidden = false;
    }
  };
  byId("no-picture").hidden = true;
  stage.show(spot.overlay ? [picture, image("overlay", spot.overlay)] : [picture], spot.size_um);
  const next = spotOf(work.number + 1);
  if (next) {
    image("", next.picture); // so that it is ready
  }
  byId("name").textContent = `Spot ${work.number}`;
  byId("stain").textContent = markerOf().label;
  byId("answer").replaceChildren(...(spot.answer ? answerParts(spot.answer) : [invitation()]));
  lines[work.number - 1].scrollIntoView({ block: "nearest" });
}

function invitation() {
  return element("p", "soft", "Give its score, or a class if there is nothing to score.");
}

function answerParts(answer) {
  const tissueClass = answer.tissue_class?.replace("invalid", "not assessable");
  const beside = element("span", "soft", dotted(answer.status, tissueClass));
  const headline =
    "percent" in answer ? `${percent(answer.percent, answer.cuts)}%` : answer.headline;
  const rows = answer.rows.map((cells) =>
    element("tr", "", ...cells.map((cell) => element("td", "", cell))),
  );
  return [
    element("div", "soft", "The machine's answer"),
    element("div", "headline", element("b", "", headline), beside),
    ...answer.reasons.map((reason) => element("div", "reason", reason)),
    element("table", "", ...rows),
  ];
}
