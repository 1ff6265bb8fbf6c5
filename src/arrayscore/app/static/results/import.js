// Importing scores and marks, and calibrating. Each is previewed before it is stored.
import { byId, element } from "shared/dom.js";
import { choose, SHEETS } from "../chooser.js";
import { propose } from "../preview.js";
import { get } from "../server.js";
import { attempt, fileName, onSubmit } from "./forms.js";

/** `prepare` fits the form to the file that was chosen. */
function startImport(form, { title, endings, prepare }) {
  const browse = form.querySelector(".browse");
  const details = form.querySelector(".about-file");
  const line = form.querySelector(".outcome");
  let path = null;

  browse.onclick = async () => {
    const [chosen] = await choose({ title, wants: "file", endings, start: path });
    if (!chosen) {
      return;
    }
    attempt(form, line, "Reading the file…", async () => {
      await prepare?.(chosen);
      path = chosen;
      form.querySelector(".file-name").textContent = fileName(path);
      browse.classList.remove("primary");
      details.hidden = false;
      form.elements.reader.focus();
    });
  };

  function afterwards() {
    details.hidden = true;
    const link = element("a", "", "See the patients");
    link.href = "results";
    line.replaceChildren(`${fileName(path)} is in the study. `, link);
    link.focus();
  }
  onSubmit(form, "Working out what it would change…", (values) => {
    return propose(`import/${form.id}`, { ...values, path }, afterwards);
  });
}

async function offerSheets(path) {
  const { sheets } = await get("import/sheets", { path });
  const menu = byId("scores").elements.sheet;
  const options = sheets.map((name) => new Option(name, name));
  menu.replaceChildren(new Option("Choose one", ""), ...options);
  menu.required = sheets.length > 1;
  menu.parentElement.hidden = !menu.required;
}

if (byId("scores")) {
  startImport(byId("scores"), { title: "The sheet of scores", endings: SHEETS, prepare: offerSheets });
  startImport(byId("marks"), { title: "The marked cells", endings: [".geojson", ".json", ...SHEETS] });
}
onSubmit(byId("calibration"), "Fitting…", (values) => {
  return propose("import/calibration", values, () => {});
});
