// The first page: opening a study, making one, and the demo.
import { byId, element } from "shared/dom.js";
import { choose } from "../chooser.js";
import { say } from "../message.js";
import { post } from "../server.js";
import { inTurn } from "../turns.js";

function reader() {
  return byId("reader").value;
}

async function openStudy(folder) {
  say("Opening…");
  const { address } = await post("studies/open", { folder, reader: reader() });
  location.assign(address);
}

async function createStudy() {
  const study = { name: byId("name").value, folder: byId("parent").value, reader: reader() };
  const { address } = await post("studies/new", study);
  location.assign(address);
}

async function startDemo() {
  say("Drawing four simulated slides. This takes about half a minute…", { stays: true });
  const where = { folder: byId("parent").value, reader: reader() };
  const { address, files } = await post("studies/demo", where);
  location.assign(`${address}slides?${new URLSearchParams({ add: files })}`);
}

async function quit() {
  await post("quit");
  const words = "arrayscore has stopped, and all is saved. You can close this tab.";
  document.body.replaceChildren(element("p", "empty", words));
}

byId("new").onclick = () => byId("naming").showModal();
byId("naming-cancel").onclick = () => byId("naming").close();
byId("naming-form").onsubmit = (event) => {
  event.preventDefault();
  inTurn(createStudy);
};
byId("browse").onclick = async () => {
  const [folder] = await choose({ title: "Where to keep the study", wants: "folder" });
  byId("parent").value = folder ?? byId("parent").value;
};
byId("open").onclick = async () => {
  const [folder] = await choose({ title: "Open a study", wants: "study" });
  if (folder) {
    inTurn(() => openStudy(folder));
  }
};
byId("demo").onclick = () => {
  byId("demo").disabled = true;
  inTurn(() => startDemo().finally(() => (byId("demo").disabled = false)));
};
byId("quit").onclick = () => inTurn(quit);

for (const row of document.querySelectorAll("[data-folder]")) {
  const folder = row.dataset.folder;
  row.querySelector(".open").onclick = () => inTurn(() => openStudy(folder));
  row.querySelector(".forget").onclick = () =>
    inTurn(async () => {
      await post("studies/forget", { folder });
      row.remove();
    });
}
