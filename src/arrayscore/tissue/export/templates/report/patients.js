// The report's patients. Their filter also chooses the spots below, and what is printed.
import { showPage, showSpotsOfPatient } from "report/gallery.js";
import { patients, selection } from "report/study.js";
import { PatientList } from "shared/patientlist.js";

let list = null;

export function startPatients() {
  if (patients.length === 0) {
    return;
  }
  list = new PatientList({ onOpen: (patient) => showSpotsOfPatient(patient.id), onChange });
  list.show(patients);
}

/** Draw every patient who passes the filter, and not only those who have been scrolled to. */
export function drawAllPatients() {
  list?.draw(Infinity);
}

export function drawFirstPatients() {
  list?.draw();
}

function onChange() {
  selection.words = list.filter.inWords();
  selection.patientIds = new Set(list.chosen.map((patient) => patient.id));
  showPage(0);
}
