// Choosing the clinical sheet, and saying what its columns are.
import { byId, element, pageData } from "shared/dom.js";
import { choose, SHEETS } from "../chooser.js";
import { get, post } from "../server.js";
import { attempt, fileName, onSubmit, showWritten } from "./forms.js";

const ROLES = ["patient", "time", "event"];

const form = byId("analysis");
let sheet = null; // its path and its columns

function read(path) {
  attempt(form, byId("unreadable"), "Reading the sheet…", async () => {
    const { columns } = await get("outcomes/columns", { path });
    sheet = { path, columns };
    showSheet();
  });
}

function showSheet() {
  const { columns } = sheet;
  byId("file-name").textContent = fileName(sheet.path);
  byId("browse").classList.remove("primary");
  byId("headings").replaceChildren(...columns.map((column) => element("th", "", column.heading)));
  const rows = columns[0].first_cells.map((_, index) => {
    return element("tr", "", ...columns.map((column) => element("td", "", column.first_cells[index])));
  });
  byId("first-rows").replaceChildren(...rows);
  for (const role of ROLES) {
    const options = columns.map((column) => new Option(column.heading, column.heading));
    form.elements[role].replaceChildren(new Option("Choose its column", ""), ...options);
  }
  form.elements.patient.value = columns.find((column) => column.names_patients)?.heading ?? "";
  showTicks(byId("adjust"), []);
  offerAdjustments();
  offerEventValues();
  byId("columns").hidden = false;
  ROLES.map((role) => form.elements[role]).find((menu) => !menu.value).focus();
}

/** Any column that has no other role can be adjusted for. */
function offerAdjustments() {
  const taken = ROLES.map((role) => form.elements[role].value);
  const headings = sheet.columns.map((column) => column.heading);
  const free = headings.filter((heading) => !taken.includes(heading));
  showTicks(byId("adjust"), free, ticked(byId("adjust")));
  byId("adjust").hidden = free.length === 0 || taken.includes("");
}

/** They are asked for only if the column's words are not clear. */
function offerEventValues() {
  const column = sheet.columns.find((candidate) => candidate.heading === form.elements.event.value);
  showTicks(byId("event-values"), column?.values ?? []);
  byId("event-values").hidden = true;
}

function showTicks(group, values, kept = []) {
  const labels = values.map((value) => {
    const box = element("input", "");
    box.type = "checkbox";
    box.value = value;
    box.checked = kept.includes(value);
    return element("label", "", box, ` ${value}`);
  });
  group.querySelector(".row").replaceChildren(...labels);
}

function ticked(group) {
  return [...group.querySelectorAll("input:checked")].map((box) => box.value);
}

byId("browse").onclick = async () => {
  const start = sheet?.path ?? pageData.folder;
  const [path] = await choose({ title: "The clinical sheet", wants: "file", endings: SHEETS, start });
  if (path) {
    read(path);
  }
};
for (const offer of form.querySelectorAll("[data-path]")) {
  offer.onclick = () => read(offer.dataset.path);
}
for (const role of ROLES) {
  form.elements[role].addEventListener("input", offerAdjustments);
}
form.elements.event.addEventListener("input", offerEventValues);
onSubmit(form, "Fitting the models and drawing the curves…", async (values) => {
  const ticks = { adjust: ticked(byId("adjust")), event_values: ticked(byId("event-values")) };
  showWritten(form, await post("outcomes/report", { ...values, ...ticks, path: sheet.path }));
});
