// What the sheet's cells were taken for, and giving one another role.
import { byId, element, setPressed } from "shared/dom.js";
import { address } from "./sheet.js";
import { counted, state } from "./state.js";

const LISTS = { patient: "ids", control: "controls", gap: "gaps" };

/** Return the choice in which every cell with this text has this role. */
export function withRole(choice, text, role) {
  const lists = {};
  for (const name of Object.values(LISTS)) {
    lists[name] = (choice[name] ?? []).filter((other) => other !== text);
  }
  lists[LISTS[role]].push(text);
  return { ...choice, ...lists };
}

export function firstOddPart() {
  return state.trial.sheet?.parts.find((part) => part.role === "unassigned");
}

/** With a table of patients, only that table can make a core a patient's. */
export function mayHaveRole(part, role) {
  return Boolean(state.choice && part?.text) && !(role === "patient" && state.trial.table && part.role === "unassigned");
}

export function showCell(sheet) {
  const part = sheet.cursor && sheet.partAt(sheet.cursor);
  byId("cell-words").replaceChildren(...cellWords(sheet, part));
  byId("roles").hidden = !mayHaveRole(part, "gap");
  for (const button of byId("roles").children) {
    setPressed(button, button.dataset.role === part?.role);
    button.disabled = !mayHaveRole(part, button.dataset.role);
  }
}

function cellWords(sheet, part) {
  if (!sheet.cursor) {
    return [element("span", "soft", state.choice ? "Drag over the map to say where it is. Click a cell to change its role." : "")];
  }
  const place = element("span", "soft", `${address(sheet.cursor)} `);
  const text = part?.text ?? sheet.textAt(sheet.cursor);
  if (!text) {
    return [place, "is empty"];
  }
  const count = state.trial.sheet.parts.filter((other) => other.text === text).length;
  return [place, element("b", "", text), count > 1 ? ` (${count} times) ` : " ", roleWords(part)];
}

function roleWords(part) {
  switch (part?.role) {
    case "patient":
      return part.patient === part.text ? "is a patient" : `is of patient ${part.patient}`;
    case "control":
      return "is a control";
    case "gap":
      return "marks a gap";
    case "unassigned":
      return state.trial.table ? "is not in the table of patients" : "was not understood. What is it?";
    default:
      return state.trial.refusal ? "" : "is not read. If it is a core, drag over the whole map.";
  }
}

export function showLegend() {
  const { parts, hidden_columns: hiddenColumns } = state.trial.sheet;
  const withRoleOf = (role) => parts.filter((part) => part.role === role);
  const patients = new Set(withRoleOf("patient").map((part) => part.patient));
  const odd = withRoleOf("unassigned").length;
  const entries = [
    ["patient", `${counted(patients.size, "patient")} in ${counted(withRoleOf("patient").length, "core")}`],
    ["control", counted(withRoleOf("control").length, "control")],
    ["gap", "gap"],
    ["", "header or note"],
    odd && ["unassigned", `${odd} without a patient`],
  ];
  const keys = entries.filter(Boolean).map(([role, words]) => element("span", "", element("i", role), words));
  byId("legend").replaceChildren(...(parts.length > 0 ? keys : []));
  if (hiddenColumns) {
    byId("legend").append(`${counted(hiddenColumns, "more column")} not shown`);
  }
}
