// A folder of spot files, each with the patient that the map gives it.
import { byId, element } from "shared/dom.js";

/** `onPoint` is called with the file under the pointer, if any. */
export function showFiles(files, onPoint) {
  const head = element("tr", "", ...["File", "Core", "Patient"].map((name) => element("th", "", name)));
  const rows = files.map((file) => {
    const whose = element("td", file.role, file.patient ?? patientless(file));
    const row = element("tr", "", element("td", "", file.file), element("td", "", file.core), whose);
    row.dataset.name = file.name ?? "";
    row.onpointerenter = () => onPoint(file);
    row.onpointerleave = () => onPoint(null);
    return row;
  });
  byId("files").replaceChildren(element("table", "list", head, ...rows));
}

function patientless(file) {
  if (file.name === null) {
    return "Not in the map";
  }
  return file.role === "control" ? "Control" : "None";
}

export function lightFile(name) {
  for (const row of byId("files").querySelectorAll("tr")) {
    row.classList.toggle("lit", row.dataset.name === name);
  }
}
