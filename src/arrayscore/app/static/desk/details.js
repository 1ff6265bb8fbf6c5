// What is known of the spot on screen: its result, its patient's, and who decided what.
import { headline, origin, outcome, reasons, scoreTable } from "shared/describe.js";
import { button, byId, element } from "shared/dom.js";
import { mainScore, markerOf, namedValue } from "shared/markers.js";
import { thumbnail } from "shared/pictures.js";
import { capital, dotted } from "shared/words.js";
import { inTurn } from "../turns.js";
import { openSpot } from "./navigation.js";
import { isBlind, state, watch } from "./state.js";

export function startDetails() {
  watch(["spot"], drawDetails);
}

function drawDetails() {
  const { spot } = state;
  byId("name").textContent = spot ? spot.spot : "";
  byId("stain").textContent = spot ? markerOf(spot).label : "";
  byId("details").replaceChildren(...(spot ? details(spot) : []));
}

function details(spot) {
  const source = element("div", "soft", origin(spot));
  if (isBlind) {
    return [source, history(spot)];
  }
  const result = element("div", spot.refer ? "refer" : "", ...headline(spot));
  result.append(element("div", "hint", inBrief(spot)), ...reasons(spot));
  return [source, result, ...patient(spot), ...otherStains(spot), history(spot), scoreTable(spot)];
}

/** Name all else that accepting would store. */
function inBrief(spot) {
  if (spot.status !== "scored") {
    return "";
  }
  const scores = spot.fields.filter((score) => score.key !== "digits" && !score.of_patient);
  const values = scores.map((score) => {
    return score.name in spot ? namedValue(score, spot) : `${score.short} open`;
  });
  return dotted(capital(spot.tissue_class ?? ""), ...values);
}

function patient(spot) {
  const result = spot.patient_result;
  if (!result) {
    return [];
  }
  const summary = dotted(
    mainScore(result) && outcome(result),
    result.marker_status,
    `${result.spots_used} of ${result.spots_total} spots`,
  );
  return [
    element("h3", "", `Patient ${result.patient}: ${summary}`),
    element("div", result.refer ? "refer" : "", ...reasons(result)),
    thumbnails(spot.others, (other) => other.spot),
  ];
}

function otherStains(spot) {
  if (spot.stains.length === 0) {
    return [];
  }
  return [
    element("h3", "", "The same core in other stains"),
    thumbnails(spot.stains, (other) => markerOf(other).label || other.slide),
  ];
}

function thumbnails(spots, nameOf) {
  const buttons = spots.map((spot) => {
    const open = () => inTurn(() => openSpot(spot.id));
    return button("", open, spot.picture && thumbnail(spot), dotted(nameOf(spot), outcome(spot)));
  });
  return element("div", "others", ...buttons);
}

function history(spot) {
  const section = element("div", "history");
  if (spot.history.length > 0) {
    section.append(element("h3", "", "History"));
  }
  for (const { who, what, time } of spot.history) {
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    section.append(element("div", "hint", `${who} ${what} `, element("span", "soft", when)));
  }
  return section;
}
