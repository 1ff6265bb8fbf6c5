// The page of readers: giving addresses, writing packs, and importing what comes back.
import { byId } from "shared/dom.js";
import { choose } from "../chooser.js";
import { say, warn } from "../message.js";
import { propose } from "../preview.js";
import { post } from "../server.js";
import { inTurn } from "../turns.js";
import { refresh } from "./lists.js";

const IDLE_MS = 3000; // between two looks at the study
const WRITING_MS = 500;

let timer = null;

async function keepUp() {
  const isWriting = await refresh().catch((refusal) => warn(refusal.message));
  clearTimeout(timer);
  timer = setTimeout(keepUp, isWriting ? WRITING_MS : IDLE_MS);
}

/** Let a button open a dialog, whose form's values go to `send`. Returns the form. */
function offerForm(opener, dialog, send) {
  const form = dialog.querySelector("form");
  opener.onclick = () => {
    say("");
    dialog.showModal();
    form.elements.reader.select();
  };
  form.querySelector(".cancel").onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = { ...Object.fromEntries(new FormData(form)), blind: form.elements.blind.checked };
    inTurn(() => dialog.open && send(values)); // a second Enter finds it closed
  };
  return form;
}

/** A part that is hidden is neither checked nor sent. */
function showPart(form, name, isShown) {
  form.querySelector(`.${name}`).hidden = !isShown;
  if (form.elements[name]) {
    form.elements[name].disabled = !isShown; // a validation sample has no size to give
  }
}

async function invite(invitation) {
  const { token } = await post("readers/addresses", invitation);
  byId("inviting").close();
  await keepUp();
  byId(`copy-${token}`)?.focus();
  say(`${invitation.reader} has an address. Copy it, or open it in another window.`);
}

async function writePack(pack) {
  await post("readers/packs", pack);
  byId("packing").close();
  say("");
  await keepUp();
}

const inviting = offerForm(byId("invite"), byId("inviting"), invite);
inviting.onchange = () => showPart(inviting, "sample", inviting.elements.blind.checked);
inviting.onchange();

const packing = offerForm(byId("pack"), byId("packing"), writePack);
packing.onchange = (event) => {
  const { blind, spots } = packing.elements;
  if (event?.target === blind && ["referred", "sample"].includes(spots.value)) {
    spots.value = blind.checked ? "sample" : "referred";
  }
  showPart(packing, "sample", spots.value === "sample");
  showPart(packing, "names", spots.value === "");
};
packing.onchange();

byId("browse").onclick = async () => {
  const start = byId("folder").value;
  const [folder] = await choose({ title: "Where to write the pack", wants: "folder", start });
  byId("folder").value = folder ?? start;
};
byId("stop").onclick = () =>
  inTurn(async () => {
    await post("readers/packs/stop");
    await keepUp();
  });
byId("import").onclick = async () => {
  const title = "The file that a pack's reader sent back";
  const [path] = await choose({ title, wants: "file", endings: [".json", ".txt"] });
  if (path) {
    inTurn(() => propose("readers/import", { path }, refresh));
  }
};

keepUp();
