// A pack's page, which opens from a disk and talks to no server.
import { byId } from "shared/dom.js";
import { startFields } from "pack/fields.js";
import { loadFile, saveFile } from "pack/file.js";
import { startKeys } from "pack/keys.js";
import { attempt } from "pack/message.js";
import { draw, startView } from "pack/view.js";
import { change, isKept, startWork, work } from "pack/work.js";

startView();
startFields();
startKeys();
startWork(draw);

byId("save").onclick = () => attempt(saveFile);
byId("end-save").onclick = () => attempt(saveFile);
byId("help-open").onclick = () => byId("help").showModal();
byId("load").onclick = () => byId("saved-file").click();
byId("saved-file").onchange = async ({ target }) => {
  const text = await target.files[0].text();
  target.value = "";
  byId("help").close();
  attempt(() => loadFile(text));
};
addEventListener("beforeunload", (event) => {
  if (!isKept && !work.isSaved) {
    event.preventDefault(); // the browser then asks whether to leave
  }
});

if (work.isNew) {
  change({ isNew: false });
  byId("help").showModal();
}
