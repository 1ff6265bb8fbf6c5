// Where the map comes from: its file, its sheet, its table of patients, and why it is refused.
import { button, byId, element, setPressed } from "shared/dom.js";
import { choose, SHEETS } from "../chooser.js";
import { inTurn } from "../turns.js";
import { state } from "./state.js";

let tryChoice = null;

/** `onChoice` is called, in turn, with each new way to read a map. */
export function startSource(onChoice) {
  tryChoice = onChoice;
  byId("choose-first").onclick = chooseFile;
  byId("choose-file").onclick = chooseFile;
  byId("choose-table").onclick = chooseTable;
  byId("drop-table").onclick = () => change({ patients: null });
  byId("whole-sheet").onclick = () => change({ range: null });
}

async function chooseFile() {
  const endings = [...SHEETS, ".qpmap"];
  const [path] = await choose({ title: "The block's map", wants: "file", endings, start: state.choice?.path ?? state.slide.folder });
  if (path) {
    inTurn(() => useFile(path));
  }
}

/** The same file again is read afresh, and all that was said of it holds. */
async function useFile(path) {
  await tryChoice(path === state.choice?.path ? state.choice : { path });
  byId("sheet").focus();
}

async function chooseTable() {
  const start = state.choice.patients ?? state.choice.path;
  const [patients] = await choose({ title: "A table from core id to patient", wants: "file", endings: SHEETS, start });
  if (patients) {
    change({ patients });
    inTurn(() => byId("sheet").focus());
  }
}

/** Read the same file with some fields of the choice changed. */
export function change(fields) {
  inTurn(() => state.choice && tryChoice({ ...state.choice, ...fields }));
}

export function showSource() {
  const { slide, choice, trial } = state;
  const hasSource = Boolean(choice || trial.sheet);
  byId("start").hidden = hasSource;
  byId("sheet-side").hidden = !hasSource || state.showsReference;
  byId("reference-side").hidden = !state.showsReference;
  byId("sides").hidden = !trial.reference;
  byId("show-reference").textContent = trial.reference?.name ?? "";
  setPressed(byId("show-reference"), state.showsReference);
  setPressed(byId("show-sheet"), !state.showsReference);

  byId("file-name").textContent = fileName(choice?.path ?? "") || "Map";
  byId("file-name").title = choice?.path ?? "";
  byId("choose-file").hidden = !hasSource;
  byId("choose-table").hidden = !choice;
  byId("choose-table").textContent = trial.table || choice?.patients ? `Patients: ${trial.table || fileName(choice.patients)}` : "Table of patients…";
  byId("drop-table").hidden = !choice?.patients;
  byId("remove").hidden = !slide.has_map;
  byId("whole-sheet").hidden = !choice?.range;
  byId("whole-sheet").textContent = `${choice?.range} ×`;

  byId("start-words").textContent = slide.is_whole
    ? "Choose the block's map: a grid of ids, or a table of position and patient, in Excel or CSV."
    : "Choose a table with the columns image and patient, in Excel or CSV.";
  const nearby = slide.nearby.map((file) => button("", () => inTurn(() => useFile(file.path)), file.name));
  byId("nearby").replaceChildren(...(nearby.length > 0 ? [element("p", "small", "Beside this slide"), ...nearby] : []));
  byId("refusal").hidden = !trial.refusal;
  byId("refusal").replaceChildren(...(trial.refusal ? [trial.refusal.words, ...remedies(trial.refusal.code)] : []));
  for (const id of ["sheet", "cell", "legend"]) {
    byId(id).hidden = !trial.sheet;
  }
  showTabs();
}

function fileName(path) {
  return path.split(/[\\/]/).at(-1);
}

function remedies(code) {
  if (code === "CORES_BECOME_PATIENTS") {
    return [button("", chooseTable, "Choose the table…"), button("", () => change({ ids_are_patients: true }), "The ids are patients")];
  }
  if (code === "NO_SUCH_BLOCK" || code === "SEVERAL_BLOCKS") {
    return [Object.assign(element("a", "button", "Go to the slides"), { href: "slides" })];
  }
  const isMendedHere = ["SEVERAL_SHEETS", "NO_SUCH_SHEET", "SEVERAL_MAPS", "HEADERS_OR_IDS"].includes(code);
  return isMendedHere ? [] : [button("", () => change({}), "Read it again")];
}

function showTabs() {
  const { tabs = [], name } = state.trial.sheet ?? {};
  const hadFocus = byId("tabs").contains(document.activeElement);
  const buttons = tabs.map((tab) => {
    const node = button("", () => change({ sheet: tab, range: null }), tab);
    setPressed(node, tab === name);
    return node;
  });
  byId("tabs").hidden = tabs.length < 2;
  byId("tabs").replaceChildren(...buttons);
  if (hadFocus) {
    byId("sheet").focus();
  }
}
