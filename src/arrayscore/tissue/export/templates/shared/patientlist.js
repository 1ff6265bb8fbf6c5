// One row for each patient, with the markers side by side, beside the filters and their counts.
// Its markup is in patients.html, which the report and the app both include.
import { isReferred, PatientFilter, reasonsOf, stainsOf } from "shared/cohort.js";
import { outcome } from "shared/describe.js";
import { button, byId, element, setPressed } from "shared/dom.js";
import { furtherStatus, mainScore, markerOf, refinement } from "shared/markers.js";
import { capital, counted, dotted } from "shared/words.js";

const ROWS_AT_A_TIME = 100; // more follow as the table is scrolled

export class PatientList {
  /**
   * `onOpen` gets the patient whose row is chosen, and `onChange` is called when the filter has
   * changed. `state` is that of an earlier filter.
   */
  constructor({ onOpen, onChange, state }) {
    this.onOpen = onOpen;
    this.filter = new PatientFilter([], state);
    this.chosen = []; // the patients who pass, in order
    this.sortedBy = null;
    this.isRising = true;
    this.refilter = () => {
      this.draw(ROWS_AT_A_TIME);
      byId("patients").scrollTop = 0;
      onChange();
    };
    const search = byId("patient-search");
    search.value = this.filter.state.search;
    search.oninput = () => {
      this.filter.state.search = search.value;
      this.refilter();
    };
    byId("clear-filters").onclick = () => {
      this.filter.clear();
      search.value = "";
      search.focus();
      this.refilter();
    };
    byId("patients").onscroll = () => this.drawMoreIfNeeded();
  }

  /** Show these patients, through the filter and in the order that were chosen before. */
  show(patients) {
    const rowsBefore = byId("patient-rows").children.length;
    this.filter = new PatientFilter(patients, this.filter.state);
    this.stains = stainsOf(patients);
    this.choiceButtons = [];
    byId("facets").replaceChildren(...this.filter.facets.map((facet) => this.facetGroup(facet)));
    this.columns = this.columnsOf(patients);
    byId("patient-headings").replaceChildren(...this.columns.map((column) => column.heading));
    this.draw(Math.max(rowsBefore, ROWS_AT_A_TIME));
  }

  draw(rowCount = ROWS_AT_A_TIME) {
    const { passing, counts } = this.filter.apply();
    this.chosen = this.sorted(passing);
    const rows = this.chosen.slice(0, rowCount).map((patient) => this.row(patient));
    byId("patient-rows").replaceChildren(...rows);
    byId("no-patient").hidden = passing.length > 0;
    for (const { facet, choice, node } of this.choiceButtons) {
      const count = counts[this.filter.facets.indexOf(facet)].get(choice) ?? 0;
      node.lastChild.textContent = count;
      node.classList.toggle("none", count === 0);
      setPressed(node, this.filter.chosenOf(facet).includes(choice));
    }
    this.drawCount();
  }

  drawCount() {
    const words = this.filter.inWords();
    const everyone = counted(this.filter.patients.length, "patient");
    const referred = this.chosen.filter(isReferred).length;
    const doubt = `${referred} of them ${referred === 1 ? "needs" : "need"} a pathologist`;
    byId("patient-count").textContent = words ? `${this.chosen.length} of ${everyone}` : everyone;
    byId("filter-words").textContent = words && dotted(words, referred > 0 && doubt);
    byId("clear-filters").hidden = !words;
  }

  drawMoreIfNeeded() {
    const box = byId("patients");
    if (box.scrollTop + 2 * box.clientHeight > box.scrollHeight) {
      const shown = byId("patient-rows").children.length;
      const more = this.chosen.slice(shown, shown + ROWS_AT_A_TIME);
      byId("patient-rows").append(...more.map((patient) => this.row(patient)));
    }
  }

  /** A choice that holds for nobody in the study is left out, unless it is chosen. */
  facetGroup(facet) {
    const held = new Set([...this.filter.patients.flatMap(facet.valuesOf), ...this.filter.chosenOf(facet)]);
    const group = element("div", "facet", element("b", "", facet.title));
    group.role = "group";
    group.ariaLabel = facet.title;
    for (const choice of facet.choices.filter((candidate) => held.has(candidate))) {
      const toggle = () => {
        this.filter.toggle(facet, choice);
        this.refilter();
      };
      const node = button("", toggle, element("span", "", choice), " ", element("span", "count"));
      this.choiceButtons.push({ facet, choice, node });
      group.append(node);
    }
    return group;
  }

  /** Each column has a number to sort a patient by. Those without one go last. */
  columnsOf(patients) {
    const places = new Map(patients.map((patient, place) => [patient, place]));
    const columns = [
      { title: "Patient", rank: (patient) => places.get(patient) },
      ...this.stains.map(markerColumn),
      { title: "Referred because", rank: (patient) => -Number(isReferred(patient)) },
    ];
    for (const column of columns) {
      const sort = () => {
        this.isRising = column.title !== this.sortedBy || !this.isRising;
        this.sortedBy = column.title;
        this.refilter();
      };
      column.heading = element("th", "", button("", sort, column.title));
    }
    return columns;
  }

  sorted(patients) {
    const sortedBy = this.columns.find((column) => column.title === this.sortedBy);
    for (const column of this.columns) {
      const way = this.isRising ? "ascending" : "descending";
      column.heading.ariaSort = column === sortedBy ? way : null;
    }
    if (!sortedBy) {
      return patients;
    }
    const direction = this.isRising ? 1 : -1;
    const ranks = new Map();
    for (const patient of patients) {
      const rank = sortedBy.rank(patient);
      ranks.set(patient, rank === undefined ? Number.MAX_VALUE : direction * rank);
    }
    return patients.sort((first, second) => ranks.get(first) - ranks.get(second));
  }

  row(patient) {
    const row = element("tr", "", element("td", "", element("button", "", patient.id)));
    row.append(...this.stains.map((stain) => resultCell(patient.results.get(stain))));
    const reasons = reasonsOf(patient).map((reason) => element("div", "", reason));
    row.append(element("td", "reasons", ...reasons));
    row.onclick = () => this.onOpen(patient);
    return row;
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

/** Return the elements that give a patient's score and status for one marker. */
export function scoreAndStatus(result) {
  if (result.awaits_analysis) {
    return [element("span", "soft", "not scored yet")];
  }
  const status = result.marker_status;
  if (!mainScore(result)) {
    return [element("span", "", capital(status ?? "no score"))];
  }
  return [element("b", "", outcome(result)), " ", dotted(furtherStatus(result), refinement(result))];
}

function resultCell(result) {
  if (!result) {
    return element("td", "");
  }
  const spots = `${result.spots_used} of ${counted(result.spots_total, "spot")}`;
  const about = element("div", "about", dotted(spots, result.refer && "referred"));
  const className = result.refer ? "referred" : "";
  return element("td", className, ...scoreAndStatus(result), !result.awaits_analysis && about);
}
