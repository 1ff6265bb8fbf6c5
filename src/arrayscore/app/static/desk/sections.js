// The core's sections side by side, and carrying regions and a class from this one to the others.
import { outcome, whose } from "shared/describe.js";
import { button, byId, element } from "shared/dom.js";
import { markerOf } from "shared/markers.js";
import { capital, dotted } from "shared/words.js";
import { say } from "../message.js";
import { propose } from "../preview.js";
import { Panes } from "../sections/panes.js";
import { get, post } from "../server.js";
import { inTurn } from "../turns.js";
import { traceRing } from "../viewer/boxes.js";
import { drawLabel } from "../viewer/labels.js";
import { stage } from "./picture.js";
import { COLOURS } from "./regions.js";
import { state } from "./state.js";
import { reload } from "./study.js";

const KINDS = { skip: "left out", score: "to score" };
const DASH_PX = [7, 5];

let panes = null;
/** The spot as it was when the dialog opened, and the server's answer about its sections. */
let spot = null;
let core = null;
/** What is ticked: the indices of regions, the class, and the ids of sections that are spared. */
let choice = null;

export function startSections() {
  panes = new Panes(drawRegions);
  byId("sections-close").onclick = () => byId("sections").close();
  byId("sections-carry").onclick = () => inTurn(proposeCarrying);
  byId("sections").onkeydown = onKeyDown;
}

/** Return the button that opens them. It offers to carry over, once there is something to. */
export function sectionsButton({ regions, verdict }) {
  const isGiven = regions.length > 0 || (verdict.tissue_class ?? "invalid") !== "invalid";
  const words = isGiven ? " Side by side, and carry over…" : " Side by side";
  const node = button("", () => inTurn(openSections), element("kbd", "", "J"), words);
  node.id = "open-sections";
  return node;
}

export async function openSections() {
  if (!state.spot?.stains.length) {
    say("The study has no other section of this core");
    return;
  }
  say("Aligning the sections…", { stays: true });
  spot = state.spot;
  choice = { regions: new Set(spot.regions.keys()), withClass: true, spared: new Set() };
  await fetchCore();
  const sections = [core.source, ...core.others];
  const images = await Promise.all(sections.map(imageOf));
  byId("sections").showModal();
  drawDialog();
  byId("sections-carry").focus();
  panes.show(sections.map(({ alignment }, index) => ({ alignment, image: images[index] })));
  panes.fit();
  if (stage.image && !stage.isFitted) {
    panes.leader.lookAt(stage.centre, stage.scale);
  }
  say("");
}

function imageOf(section) {
  return get(`viewer/spots/${section.spot.id}`).catch(() => null);
}

function chosen() {
  return { seen: spot.state, regions: [...choice.regions], with_class: choice.withClass };
}

async function fetchCore() {
  try {
    core = await post(`spots/${spot.id}/sections`, chosen());
  } catch (refusal) {
    await leave();
    throw refusal;
  }
}

async function leave() {
  byId("sections").close();
  await reload();
}

function targetIds() {
  const ids = core.others.filter((other) => other.gets).map((other) => other.spot.id);
  return ids.filter((id) => !choice.spared.has(id));
}

function proposeCarrying() {
  return propose(`spots/${spot.id}/carrying`, { ...chosen(), to: targetIds() }, leave);
}

function onKeyDown(event) {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  const key = isPlain ? event.key.toLowerCase() : "";
  if (key === "j") {
    byId("sections").close();
  } else if (key === "z") {
    panes.fit();
  } else if (!panes.leader.pressKey(event)) {
    return;
  }
  event.preventDefault();
  event.stopPropagation(); // the desk would take the same key
}

function drawDialog() {
  const count = core.others.length + 1;
  byId("sections-name").textContent = whose(spot) || spot.spot;
  byId("sections-panes").style.setProperty("--columns", count <= 4 ? count : Math.ceil(count / 2));
  byId("sections-panes").replaceChildren(...[core.source, ...core.others].map(figure));
  byId("sections-choice").replaceChildren(...choices());
  drawCarryButton();
}

function drawCarryButton() {
  byId("sections-carry").disabled = targetIds().length === 0;
  panes.redraw();
}

function figure(section, index) {
  const name = element("b", "", markerOf(section.spot).label || section.spot.slide);
  const about = dotted(outcome(section.spot), section.spot.slide, section.spot.spot);
  const caption = element("figcaption", "", name, " ", element("span", "soft", about));
  return element("figure", "", caption, panes.window(index), index > 0 && remarks(section));
}

function remarks({ spot: { id }, gets, hindrances }) {
  const spare = (isTicked) => {
    choice.spared[isTicked ? "delete" : "add"](id);
    drawCarryButton();
  };
  const lines = hindrances.map((hindrance) => element("div", "hindrance", capital(hindrance)));
  const offer = gets && tickBox(`to-${id}`, `Gets ${gets}`, !choice.spared.has(id), spare);
  return element("div", "remarks", offer, ...lines);
}

function choices() {
  const boxes = spot.regions.map((region, index) => {
    const tick = (isTicked) => chooseAgain(() => choice.regions[isTicked ? "add" : "delete"](index));
    const words = `Region ${index + 1}, ${KINDS[region.kind]}`;
    return tickBox(`region-${index}`, words, choice.regions.has(index), tick);
  });
  if (core.tissue_class) {
    const tick = (isTicked) => chooseAgain(() => (choice.withClass = isTicked));
    boxes.push(tickBox("class", `The class ${core.tissue_class}`, choice.withClass, tick));
  }
  const hint = "A region that you draw or a class that you give at the desk is offered here.";
  return boxes.length > 0 ? boxes : [element("span", "soft", hint)];
}

function chooseAgain(change) {
  const focusedId = document.activeElement.id;
  inTurn(async () => {
    change();
    await fetchCore();
    drawDialog();
    byId(focusedId)?.focus();
  });
}

function tickBox(name, words, isTicked, onChange) {
  const box = element("input", "");
  box.id = `sections-${name}`;
  box.type = "checkbox";
  box.checked = isTicked;
  box.onchange = () => onChange(box.checked);
  return element("label", "", box, words);
}

/** A section's own regions are drawn whole, and those that it would get are dashed. */
function drawRegions(context, view, index) {
  const section = [core.source, ...core.others][index];
  if (!section) {
    return;
  }
  context.lineWidth = 2.5 * view.pixel;
  context.lineJoin = "round";
  section.regions.forEach((region) => strokeRegion(context, region));
  if (index === 0) {
    section.regions.forEach(({ rings }, place) => drawLabel(context, view, place + 1, rings[0][0]));
  } else if (!choice.spared.has(section.spot.id)) {
    context.setLineDash(DASH_PX.map((length) => length * view.pixel));
    section.new_regions.forEach((region) => strokeRegion(context, region));
  }
}

function strokeRegion(context, { kind, rings }) {
  context.beginPath();
  rings.forEach((ring) => traceRing(context, ring));
  context.strokeStyle = COLOURS[kind];
  context.stroke();
}
