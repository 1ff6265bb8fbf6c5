// The first page: opening a study, making one, and the demo.
import { byId, element } from "shared/dom.js";
import { choose } from "../chooser.js";
import { say } from "../message.js";
import { get, post } from "../server.js";
import { inTurn } from "../turns.js";

function reader() {
  return byId("reader").value;
}

/** Resolve to whether its user agrees. An indented line belongs under the one before it. */
function ask(title, lines, agreement) {
  const dialog = byId("question");
  const parts = lines.map((line) => element("div", line.startsWith(" ") ? "item" : "summary", line));
  byId("question-title").textContent = title;
  byId("question-body").replaceChildren(...parts);
  byId("question-yes").textContent = agreement;
  dialog.returnValue = "";
  dialog.showModal();
  say("");
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function openStudy(folder, upgrade = false) {
  say("Opening…", { stays: true });
  const answer = await post("studies/open", { folder, reader: reader(), upgrade });
  if (answer.address) {
    location.assign(answer.address);
  } else if (await ask("This study is from an earlier release", answer.upgrade, "Upgrade and open")) {
    await openStudy(folder, true);
  }
}

async function createStudy() {
  const study = { name: byId("name").value, folder: byId("parent").value, reader: reader() };
  const { address } = await post("studies/new", study);
  location.assign(address);
}

async function startDemo() {
  showDrawing({ done: 0, total: 0 });
  byId("drawing").showModal();
  const timer = setInterval(() => get("studies/demo-progress").then(showDrawing, () => {}), 700);
  try {
    const where = { folder: byId("parent").value, reader: reader() };
    const { address } = await post("studies/demo", where);
    location.assign(`${address}slides`);
  } finally {
    clearInterval(timer);
    byId("drawing").close();
  }
}

/** Finding the spots is the step after the last slide. */
function showDrawing({ done, total }) {
  const isDrawn = total > 0 && done === total;
  byId("drawing-words").textContent = isDrawn
    ? "Finding the spots and laying the map…"
    : "Drawing four simulated slides…";
  if (done > 0) {
    byId("drawing-bar").value = done / (total + 1);
  } else {
    byId("drawing-bar").removeAttribute("value");
  }
}

async function quit() {
  const { scoring } = await post("quit");
  if (scoring) {
    const lines = [
      `${scoring.join(", ")} is being scored.`,
      "Finished spots are kept, and you can go on from there on its Slides page.",
    ];
    if (!(await ask("Stop scoring?", lines, "Stop and quit"))) {
      return;
    }
    await post("quit", { stop_scoring: true });
  }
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
