// One row for each patient, with the markers side by side.
import { showSpotsOfPatient } from "report/gallery.js";
import { patients } from "report/study.js";
import { outcome } from "shared/describe.js";
import { byId, element } from "shared/dom.js";
import { mainScore, markerKeys, markerOf } from "shared/markers.js";

const ROWS_AT_A_TIME = 200; // in a large study; more follow as the table is scrolled
const LARGE_STUDY = 1000; // patients

const stains = markerKeys().filter((key) => patients.some((patient) => patient.results.has(key)));

// Each column has a title, and a number to sort a patient by. Those without one go last.
const columns = [
  { title: "Patient", rank: (patient, place) => place },
  ...stains.map(markerColumn),
  { title: "Referred because", rank: (patient) => -Number(isReferred(patient)) },
];
let sortedBy = columns.at(-1);
let isRising = true;

export function startPatients() {
  if (patients.length === 0) {
    return;
  }
  byId("patient-search").oninput = () => showPatients(ROWS_AT_A_TIME);
  byId("only-referred").oninput = () => showPatients(ROWS_AT_A_TIME);
  showPatients(patients.length > LARGE_STUDY ? ROWS_AT_A_TIME : Infinity);
}

export function showEveryPatient() {
  if (patients.length > 0) {
    byId("patient-search").value = "";
    byId("only-referred").checked = false;
    showPatients(Infinity);
  }
}

function markerColumn(stain) {
  function rank(patient) {
    const result = patient.results.get(stain);
    const score = result && mainScore(result);
    return score && result[score.name];
  }
  return { title: markerOf({ marker: stain }).label || "Score", rank };
}

function isReferred(patient) {
  return [...patient.results.values()].some((result) => result.refer);
}

function reasonsOf(patient) {
  const sentences = [];
  for (const result of patient.results.values()) {
    if (result.reason) {
      const label = stains.length > 1 ? `${markerOf(result).label}: ` : "";
      sentences.push(label + result.reason);
    }
  }
  return sentences.join(". ");
}

function searchedPatients() {
  const words = byId("patient-search").value.trim().toLowerCase();
  const named = patients.filter((patient) => patient.id.toLowerCase() === words);
  if (named.length > 0) {
    return named;
  }
  return patients.filter((patient) => {
    return `${patient.id} ${reasonsOf(patient)}`.toLowerCase().includes(words);
  });
}

function chosenPatients() {
  let chosen = searchedPatients();
  if (byId("only-referred").checked) {
    chosen = chosen.filter(isReferred);
  }
  const direction = isRising ? 1 : -1;
  const ranks = new Map();
  chosen.forEach((patient, place) => {
    const rank = sortedBy.rank(patient, place);
    ranks.set(patient, rank === undefined ? Number.MAX_VALUE : direction * rank);
  });
  return chosen.sort((first, second) => ranks.get(first) - ranks.get(second));
}

function showPatients(rowsAtFirst) {
  const chosen = chosenPatients();
  const head = element("thead", "", element("tr", "", ...columns.map(heading)));
  const body = element("tbody", "", ...chosen.slice(0, rowsAtFirst).map(patientRow));
  const box = byId("patients");
  box.replaceChildren(element("table", "list", head, body));
  box.onscroll = () => {
    const isNearTheEnd = box.scrollTop + 2 * box.clientHeight > box.scrollHeight;
    if (isNearTheEnd) {
      const shown = body.children.length;
      body.append(...chosen.slice(shown, shown + ROWS_AT_A_TIME).map(patientRow));
    }
  };
  byId("patient-count").textContent = `${chosen.length} of ${patients.length} patients`;
}

function heading(column) {
  const cell = element("th", "", column.title);
  if (column === sortedBy) {
    cell.append(isRising ? " ▲" : " ▼");
  }
  cell.onclick = () => {
    isRising = column !== sortedBy || !isRising;
    sortedBy = column;
    showPatients(ROWS_AT_A_TIME);
  };
  return cell;
}

function patientRow(patient) {
  const row = element("tr", "", element("td", "", patient.id));
  for (const stain of stains) {
    row.append(resultCell(patient.results.get(stain)));
  }
  row.append(element("td", "", reasonsOf(patient)));
  row.onclick = () => showSpotsOfPatient(patient.id);
  return row;
}

function resultCell(result) {
  if (!result) {
    return element("td", "");
  }
  return element(
    "td",
    result.refer ? "referred" : "",
    element("b", "", mainScore(result) && outcome(result)),
    ` ${result.marker_status ?? ""} `,
    element("span", "soft hint", `${result.spots_used} of ${result.spots_total} spots`),
  );
}
