// The study's patients, and the filter that chooses some of them.
import { pageData } from "shared/dom.js";
import { markerKeys, markerOf } from "shared/markers.js";
import { isAnyOf, readSearch } from "shared/search.js";

export const REFERRED = "needs a pathologist";
const NOT_SCORED = "not scored yet";
const SETTLED = "settled";
const NO_STATUS = "no status";

/** Gather each patient's results, by the marker's key. */
export function patientsFromResults(results) {
  const byPatient = new Map();
  for (const result of results) {
    if (!byPatient.has(result.patient)) {
      byPatient.set(result.patient, { id: result.patient, results: new Map() });
    }
    byPatient.get(result.patient).results.set(result.marker ?? "", result);
  }
  return [...byPatient.values()];
}

export function stainsOf(patients) {
  return markerKeys().filter((key) => patients.some((patient) => patient.results.has(key)));
}

export function isReferred(patient) {
  return [...patient.results.values()].some((result) => result.refer);
}

/** Give each of a patient's reasons once, after the markers that it holds for. */
export function reasonsOf(patient) {
  const labelsByReason = new Map();
  for (const result of markerKeys().map((key) => patient.results.get(key))) {
    if (result?.reason && !result.awaits_analysis) {
      const labels = labelsByReason.get(result.reason) ?? [];
      labelsByReason.set(result.reason, [...labels, markerOf(result).label]);
    }
  }
  if (patient.results.size === 1) {
    return [...labelsByReason.keys()];
  }
  return [...labelsByReason].map(([reason, labels]) => `${labels.join(", ")}: ${reason}`);
}

function referralOf(patient) {
  if (isReferred(patient)) {
    return REFERRED;
  }
  const results = [...patient.results.values()];
  return results.some((result) => result.awaits_analysis) ? NOT_SCORED : SETTLED;
}

function blocksOf(patient) {
  const results = [...patient.results.values()];
  return [...new Set(results.flatMap((result) => result.blocks?.split(", ") ?? []))];
}

/**
 * Return the ways of dividing the patients. Each has `choices`, and `valuesOf` gives those that
 * hold for a patient. `prefix` goes before a choice when a filter is put into words.
 */
function facetsOf(patients) {
  const facets = [];
  for (const marker of stainsOf(patients)) {
    const { label, statuses } = markerOf({ marker });
    if (statuses.length > 0) {
      const title = label || "Status";
      const valuesOf = (patient) => [patient.results.get(marker)?.marker_status ?? NO_STATUS];
      const choices = [...statuses, NO_STATUS];
      facets.push({ id: `marker ${marker}`, title, prefix: title, choices, valuesOf });
    }
    facets.push(...refiningFacets(patients, marker));
  }
  facets.push({
    id: "referral",
    title: "Referral",
    prefix: "",
    choices: [REFERRED, NOT_SCORED, SETTLED],
    valuesOf: (patient) => [referralOf(patient)],
  });
  const blocks = [...new Set(patients.flatMap(blocksOf))];
  if (blocks.length > 1) {
    blocks.sort(new Intl.Collator("en", { numeric: true }).compare);
    facets.push({ id: "block", title: "Block", prefix: "block", choices: blocks, valuesOf: blocksOf });
  }
  return facets;
}

/** Return a facet for each score that refines a marker's status, if some patient has it. */
function refiningFacets(patients, marker) {
  const facets = [];
  for (const score of pageData.scores.filter((candidate) => candidate.refines_status)) {
    const valuesOf = (patient) => {
      const value = patient.results.get(marker)?.[score.name];
      return value ? [value] : [];
    };
    if (patients.some((patient) => valuesOf(patient).length > 0)) {
      const choices = score.levels.map((level) => level.value);
      facets.push({ id: score.name, title: score.label, prefix: "", choices, valuesOf });
    }
  }
  return facets;
}

/**
 * A patient passes if she has one of the chosen values of every facet, and the search finds her.
 * `state` is plain data: the text of the search, and the chosen values by the facet's id.
 */
export class PatientFilter {
  constructor(patients, state = { search: "", chosen: {} }) {
    this.patients = patients;
    this.state = state;
    this.facets = facetsOf(patients);
    this.values = new Map(
      patients.map((patient) => [patient, this.facets.map((facet) => facet.valuesOf(patient))]),
    );
  }

  chosenOf(facet) {
    return this.state.chosen[facet.id] ?? [];
  }

  toggle(facet, choice) {
    const chosen = this.chosenOf(facet);
    const isKept = (other) => chosen.includes(other) !== (other === choice);
    this.state.chosen[facet.id] = facet.choices.filter(isKept);
  }

  clear() {
    this.state.search = "";
    this.state.chosen = {};
  }

  /** Return the patients who pass, and for each facet how many each choice would give. */
  apply() {
    const chosen = this.facets.map((facet) => this.chosenOf(facet));
    const counts = this.facets.map(() => new Map());
    const passing = [];
    for (const patient of this.searched()) {
      const values = this.values.get(patient);
      const fails = chosen.map((choices, index) => {
        return choices.length > 0 && !values[index].some((value) => choices.includes(value));
      });
      const failures = fails.filter(Boolean).length;
      if (failures === 0) {
        passing.push(patient);
      }
      counts.forEach((count, index) => {
        const passesTheOthers = failures === Number(fails[index]);
        for (const value of passesTheOthers ? values[index] : []) {
          count.set(value, (count.get(value) ?? 0) + 1);
        }
      });
    }
    return { passing, counts };
  }

  /** Say what is asked for, or nothing if all pass. */
  inWords() {
    const parts = [];
    for (const facet of this.facets.filter((candidate) => this.chosenOf(candidate).length > 0)) {
      parts.push(`${facet.prefix} ${this.chosenOf(facet).join(" or ")}`.trim());
    }
    if (this.named().length > 0) {
      return [...parts, this.named()[0].id].join(", ");
    }
    const { wanted, words } = readSearch(this.state.search);
    for (const [marker, results] of wanted) {
      parts.push(`${markerOf({ marker }).label} ${[...results].join(" or ")}`);
    }
    if (words.length > 0) {
      parts.push(`“${words.join(" ")}”`);
    }
    return parts.join(", ");
  }

  /** A whole id finds only itself, so that P1 does not bring P10. */
  named() {
    const text = this.state.search.trim().toLowerCase();
    return text ? this.patients.filter((patient) => patient.id.toLowerCase() === text) : [];
  }

  searched() {
    const named = this.named();
    if (named.length > 0) {
      return named;
    }
    const { wanted, words } = readSearch(this.state.search);
    let matching = this.patients;
    for (const [marker, results] of wanted) {
      matching = matching.filter((patient) => isAnyOf(patient.results.get(marker), results));
    }
    if (words.length === 0) {
      return matching;
    }
    return matching.filter((patient) => {
      const statuses = [...patient.results.values()].map((result) => result.marker_status);
      const text = [patient.id, ...statuses, ...reasonsOf(patient)].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }
}
