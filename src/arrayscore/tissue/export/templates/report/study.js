// The study, as the report was written with it.
import { patientsFromResults } from "shared/cohort.js";
import { pageData } from "shared/dom.js";
import { learnMarkers } from "shared/markers.js";

learnMarkers(pageData.markers);

/** Spots are written column by column, which opens sooner. What a spot lacks is left out. */
function spotsFromColumns(columns) {
  const rows = columns.id.map(() => ({}));
  for (const [name, values] of Object.entries(columns)) {
    values.forEach((value, index) => {
      if (value !== null) {
        rows[index][name] = value;
      }
    });
  }
  return rows;
}

export const spots = spotsFromColumns(pageData.spots);
export const patients = patientsFromResults(pageData.patients);
export const slides = pageData.slides;

/** The filter on patients in words, which are empty if there is none, and whom it leaves. */
export const selection = { words: "", patientIds: new Set() };

/** Say whether a spot counts in its patient's result, or why not. */
export function countsForPatient(spot) {
  if (!spot.patient) {
    return "";
  }
  return spot.used ? "counted" : `not counted: ${spot.excluded_because}`;
}
