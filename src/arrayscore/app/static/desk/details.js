// What is known of the spot on screen: its result, its patient's, and who decided what.
import { headline, outcome, scoreTable, whose } from "shared/describe.js";
import { button, byId, element } from "shared/dom.js";
import { furtherStatus, mainScore, markerOf, namedValue } from "shared/markers.js";
import { thumbnail } from "shared/pictures.js";
import { capital, counted, dotted } from "shared/words.js";
import { inTurn } from "../turns.js";
import { acceptNewer, onSpotInView } from "./decisions.js";
import { openSpot } from "./navigation.js";
import { sectionsButton } from "./sections.js";
import { isBlind, state, watch } from "./state.js";

let showsAllScores = false;

export function startDetails() {
  watch(["spot"], drawDetails);
  watch(["wayBack"], drawWayBack);
}

function drawDetails() {
  const { spot } = state;
  byId("name").textContent = spot ? spot.spot : "";
  byId("stain").textContent = spot ? markerOf(spot).label : "";
  byId("details").replaceChildren(...(spot ? details(spot) : []));
  byId("history").replaceChildren(...(spot ? spot.history.map(historyLine) : []));
}

function drawWayBack() {
  const { wayBack } = state;
  byId("back").hidden = !wayBack;
  byId("back").replaceChildren(element("kbd", "", "⌫"), ` Back${wayBack?.words ?? ""}`);
}

function details(spot) {
  const place = dotted(whose(spot), spot.slide, spot.block && `block ${spot.block}`);
  const source = element("div", "soft small", place);
  if (isBlind) {
    return [source];
  }
  const remarks = [spot.disagreement && `Overruled: ${spot.disagreement}`, spot.moved];
  const result = element(
    "div",
    spot.refer ? "refer" : "",
    ...headline(spot),
    element("div", "small", inBrief(spot, spot.fields)),
    ...spot.reasons.map(reasonLine),
    spot.newer && newerAnswer(spot),
    spot.opinions.length > 0 && element("div", "notice", ...spot.opinions.map(opinionLine)),
    ...remarks.filter(Boolean).map(noticeLine),
  );
  return [source, result, ...patient(spot), ...otherStains(spot), allScores(spot)];
}

function reasonLine(reason) {
  return element("div", "reason", reason);
}

function noticeLine(text) {
  return element("div", "notice", text);
}

/** Name all that accepting an answer would store, besides its main score. */
function inBrief(answer, fields) {
  if (answer.status !== "scored") {
    return "";
  }
  const scores = fields.filter((score) => score.name in answer && !score.of_patient);
  const given = scores.filter((score) => score.name !== mainScore(answer)?.name);
  const classIsSaid = answer.tissue_class === "epithelial" || mainScore(answer)?.unit === "%";
  const values = given.map((score) => namedValue(score, answer, score.in_summary));
  return capital(dotted(!classIsSaid && answer.tissue_class, ...values));
}

function newerAnswer({ newer, fields }) {
  const take = () => onSpotInView(acceptNewer);
  const value = element("b", "", dotted(outcome(newer), furtherStatus(newer)));
  return element(
    "div",
    "notice newer",
    "Since this was accepted, the machine's answer has become ",
    value,
    element("div", "", dotted(inBrief(newer, fields), ...newer.reasons)),
    button("", take, element("kbd", "", "⇧A"), " Take the new value"),
  );
}

function opinionLine(opinion) {
  return element("div", "", `${opinion.who}: ${dotted(outcome(opinion), furtherStatus(opinion))}`);
}

function patient(spot) {
  const result = spot.patient_result;
  if (!result || (result.spots_total === 1 && result.reasons.length === 0)) {
    return []; // her result is the spot's
  }
  const summary = dotted(
    mainScore(result) && outcome(result),
    furtherStatus(result),
  );
  const total = counted(result.spots_total, "spot");
  const used = element("span", "soft", ` ${result.spots_used} of ${total}`);
  return [
    element("h3", "", `Patient: ${summary || "no score"}`, used),
    element("div", result.refer ? "refer" : "", ...result.reasons.map(reasonLine)),
    thumbnails(spot.others, (other) => other.spot),
  ];
}

function otherStains(spot) {
  if (spot.stains.length === 0) {
    return [];
  }
  return [
    element("h3", "", "The same core in other stains"),
    sectionsButton(spot),
    thumbnails(spot.stains, (other) => markerOf(other).label || other.slide),
  ];
}

function thumbnails(spots, nameOf) {
  const buttons = spots.map((spot) => {
    const open = () => inTurn(() => openSpot(spot.id));
    const caption = element("span", "", `${nameOf(spot)} `, element("b", "", outcome(spot)));
    const node = button("", open, spot.picture && thumbnail(spot), caption);
    node.title = caption.textContent;
    return node;
  });
  return element("div", "others", ...buttons);
}

function allScores(spot) {
  const summary = element("summary", "", "All scores and counts");
  const section = element("details", "", summary, scoreTable(spot));
  section.open = showsAllScores;
  section.ontoggle = () => {
    showsAllScores = section.open;
  };
  return section;
}

function historyLine({ who, what, time }) {
  const moment = new Date(time);
  const isToday = moment.toDateString() === new Date().toDateString();
  const style = isToday ? { timeStyle: "short" } : { dateStyle: "medium" };
  const when = element("time", "", moment.toLocaleString([], style));
  when.title = moment.toLocaleString();
  return element("div", "", when, `${who} ${what}`);
}
