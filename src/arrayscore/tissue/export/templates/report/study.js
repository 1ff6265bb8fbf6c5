// The study, as the report was written with it.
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

/** Gather each patient's results, by the marker's key. */
function patientsFromResults(results) {
  const byPatient = new Map();
  for (const result of results) {
    if (!byPatient.has(result.patient)) {
      byPatient.set(result.patient, { id: result.patient, results: new Map() });
    }
    byPatient.get(result.patient).results.set(result.marker ?? "", result);
  }
  return [...byPatient.values()];
}

export const spots = spotsFromColumns(pageData.spots);
export const patients = patientsFromResults(pageData.patients);
export const slides = pageData.slides;

/** Say whether a spot counts in its patient's result, or why not. */
export function countsForPatient(spot) {
  if (!spot.patient) {
    return "";
  }
  return spot.used ? "counted" : `not counted: ${spot.excluded_because}`;
}
