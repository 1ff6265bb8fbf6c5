// Choosing the clinical sheet, and saying what its columns are.
import { byId, element, pageData } from "shared/dom.js";
import { choose, SHEETS } from "../chooser.js";
import { get, post } from "../server.js";
import { attempt, fileName, onSubmit, showWritten } from "./forms.js";
import { eventLine, meaningsOn, valueLine } from "./meanings.js";

const ROLES = ["patient", "time", "event", "start"];

const form = byId("analysis");
let file = null; // its path, and each of its sheets' columns
let columns = []; // of the chosen sheet
const lines = new Map(); // of values, by role and heading, so that answers outlast other choices

function read(path) {
  attempt(form, byId("unreadable"), "Reading the sheet…", async () => {
    const { sheets } = await get("outcomes/columns", { path });
    file = { path, sheets };
    showFile();
  });
}

function showFile() {
  byId("file-name").textContent = fileName(file.path);
  byId("browse").classList.remove("primary");
  const hasSeveral = file.sheets.length > 1;
  const options = file.sheets.map(({ name }) => new Option(name, name));
  form.elements.sheet.replaceChildren(...(hasSeveral ? [new Option("Choose one", "")] : []), ...options);
  byId("sheet").hidden = !hasSeveral;
  form.elements.sheet.focus();
  showSheet();
}

function showSheet() {
  columns = file.sheets.find(({ name }) => name === form.elements.sheet.value)?.columns ?? [];
  byId("columns").hidden = columns.length === 0;
  if (columns.length === 0) {
    return;
  }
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
  lines.clear();
  showTicks(byId("adjust"), []);
  showTicks(byId("describe"), []);
  followTime();
  offerOtherColumns();
  ROLES.map((role) => form.elements[role]).find((menu) => !menu.value).focus();
}

function columnNamed(heading) {
  return columns.find((column) => column.heading === heading);
}

/** A column of dates needs a second one, and a heading may name its unit. */
function followTime() {
  const time = columnNamed(form.elements.time.value);
  const hasDates = Boolean(time?.has_dates);
  byId("start").hidden = !hasDates;
  form.elements.start.required = hasDates;
  if (!hasDates) {
    form.elements.start.value = "";
  }
  form.elements.time_unit.value = time?.time_unit ?? (hasDates ? "months" : "");
}

/** Any column that has no other role can be adjusted for, or described. */
function offerOtherColumns() {
  const taken = ROLES.map((role) => form.elements[role].value);
  const free = columns.map((column) => column.heading).filter((heading) => !taken.includes(heading));
  for (const group of [byId("adjust"), byId("describe")]) {
    showTicks(group, free, ticked(group));
    group.hidden = free.length === 0 || taken.slice(0, 3).includes("");
  }
  showMeanings();
}

/** Show the values of every column that will be read. */
function showMeanings() {
  const shown = [];
  const show = (role, heading, make) => {
    const key = `${role} ${heading}`;
    if (heading && !lines.has(key)) {
      lines.set(key, make(columnNamed(heading)));
    }
    if (heading) {
      shown.push(lines.get(key));
    }
  };
  show("event", form.elements.event.value, eventLine);
  for (const role of ["start", "time"]) {
    show("time", form.elements[role].value, (column) => valueLine(column, { isTrait: false }));
  }
  for (const heading of new Set([...ticked(byId("adjust")), ...ticked(byId("describe"))])) {
    show("trait", heading, (column) => valueLine(column, { isTrait: true }));
  }
  byId("meanings").replaceChildren(...shown);
  byId("meanings").parentElement.hidden = shown.length === 0;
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
  const start = file?.path ?? pageData.folder;
  const [path] = await choose({ title: "The clinical sheet", wants: "file", endings: SHEETS, start });
  if (path) {
    read(path);
  }
};
for (const offer of form.querySelectorAll("[data-path]")) {
  offer.onclick = () => read(offer.dataset.path);
}
form.elements.sheet.addEventListener("input", showSheet);
form.elements.time.addEventListener("input", followTime);
for (const role of ROLES) {
  form.elements[role].addEventListener("input", offerOtherColumns);
}
byId("adjust").addEventListener("input", showMeanings);
byId("describe").addEventListener("input", showMeanings);
onSubmit(form, "Fitting the models and drawing the figures…", async (values) => {
  const ticks = { adjust: ticked(byId("adjust")), describe: ticked(byId("describe")) };
  const meanings = meaningsOn(byId("meanings").children);
  showWritten(form, await post("outcomes/report", { ...values, ...ticks, ...meanings, path: file.path }));
});
