// Where the study stands, and its patients.
import { patientsFromResults } from "shared/cohort.js";
import { byId } from "shared/dom.js";
import { learnMarkers } from "shared/markers.js";
import { PatientList } from "shared/patientlist.js";
import { capital, counted } from "shared/words.js";
import { say, warn } from "../message.js";
import { get, Refusal } from "../server.js";
import { inTurn } from "../turns.js";
import { download } from "./forms.js";
import { openPatient } from "./patient.js";

const REST_FACTOR = 10; // while spots are scored, it rests this much longer than a refresh took

// The filter is kept with the browser's history, so that Back from the desk finds it as it was.
const list = new PatientList({
  state: history.state ?? undefined,
  onOpen: (patient) => openPatient(list.chosen, list.chosen.indexOf(patient)),
  onChange: () => history.replaceState(list.filter.state, ""),
});
let lastShown = "";
let latestRequest = 0;
let restsUntil = 0;

async function refresh() {
  const request = ++latestRequest;
  const start = performance.now();
  restsUntil = Infinity;
  try {
    const study = await get("results/patients");
    const text = JSON.stringify(study);
    if (request === latestRequest && text !== lastShown) {
      lastShown = text;
      show(study);
    }
  } catch (error) {
    warn(error.message);
    if (!(error instanceof Refusal)) {
      throw error;
    }
  } finally {
    restsUntil = performance.now() + REST_FACTOR * (performance.now() - start);
  }
}

function show(study) {
  const [first, ...others] = study.standing;
  byId("standing").textContent = first;
  byId("also").textContent = [...others, study.stranded && `${capital(study.stranded)}.`].join(" ");
  byId("next").textContent = study.next.label;
  byId("next").href = study.next.path;
  byId("next").hidden = false;
  byId("report").hidden = Object.keys(study.markers).length === 0;
  learnMarkers(study.markers);
  const patients = patientsFromResults(study.patients);
  byId("nobody").hidden = patients.length > 0;
  document.querySelector(".overview").classList.toggle("has-patients", patients.length > 0);
  list.show(patients);
}

async function downloadTable() {
  const patients = list.chosen.map((patient) => patient.id);
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify({ patients }) };
  const response = await fetch("results/table", request).catch(() => null);
  if (!response?.ok) {
    throw new Refusal("The table could not be made; reload the page, and try again");
  }
  const words = list.filter.inWords().replace(/[^\p{L}\d+-]+/gu, " ").trim();
  const name = `patients ${words.slice(0, 80)}`.trim();
  download(URL.createObjectURL(await response.blob()), `${name}.csv`);
  say(`Downloaded ${counted(patients.length, "patient")}`);
}

byId("download").onclick = () => inTurn(downloadTable);
document.addEventListener("scoring", ({ detail }) => {
  if (!detail.is_running || performance.now() > restsUntil) {
    refresh();
  }
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
