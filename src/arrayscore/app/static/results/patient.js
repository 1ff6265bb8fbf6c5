// One patient's spots, each of which leads to the desk.
import { outcome } from "shared/describe.js";
import { byId, element } from "shared/dom.js";
import { markerKeys, markerOf } from "shared/markers.js";
import { scoreAndStatus } from "shared/patientlist.js";
import { thumbnail } from "shared/pictures.js";
import { dotted } from "shared/words.js";
import { get } from "../server.js";
import { inTurn } from "../turns.js";

const dialog = byId("patient");

// The patients that the arrows lead through, and the place of the one that is shown.
let browsed = [];
let position = 0;

export function openPatient(patients, index) {
  inTurn(async () => {
    await show(patients, index);
    if (!dialog.open) {
      dialog.showModal();
    }
  });
}

function step(by) {
  inTurn(() => browsed[position + by] && show(browsed, position + by));
}

async function show(patients, index) {
  const patient = patients[index];
  const { spots } = await get("results/spots", { patient: patient.id });
  browsed = patients;
  position = index;
  const stains = markerKeys().filter((key) => patient.results.has(key));
  const sections = stains.map((key) => markerSection(patient.results.get(key), spots[key] ?? []));
  byId("patient-name").textContent = patient.id;
  byId("patient-spots").replaceChildren(...sections);
}

function markerSection(result, spots) {
  const name = element("span", "marker", markerOf(result).label);
  const referral = result.refer && element("span", "chip warn", "needs a pathologist");
  const cards = spots.length > 0 ? spots.map(spotLink) : [element("span", "soft", "No spot")];
  const heading = element("h3", "", name, ...scoreAndStatus(result), referral);
  return element("section", "", heading, element("div", "spots", ...cards));
}

function spotLink(spot) {
  const why = spot.reasons[0] ?? (!spot.used && `Not counted: ${spot.excluded_because}`);
  const text = element(
    "div",
    "text",
    element("b", "", outcome(spot)),
    " ",
    element("span", "soft", dotted(`${spot.slide} ${spot.spot}`, spot.reader)),
    why && element("div", "why soft small", why),
  );
  const picture = element("div", "picture", spot.picture ? thumbnail(spot) : "No picture");
  const link = element("a", spot.refer ? "spot panel refer" : "spot panel", picture, text);
  link.href = `desk#spot=${spot.id}`;
  return link;
}

byId("patient-close").onclick = () => dialog.close();
byId("patient-back").onclick = () => step(-1);
byId("patient-on").onclick = () => step(1);
dialog.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey) {
    byId("patient-close").focus(); // the spot that has the focus is about to go
    step(by);
  }
};
