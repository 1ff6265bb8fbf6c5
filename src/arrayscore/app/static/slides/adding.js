// Adding slides: choosing files, confirming what each one is, and reading them one by one.
import { byId, element, pageData } from "shared/dom.js";
import { choose, SHEETS } from "../chooser.js";
import { say } from "../message.js";
import { propose } from "../preview.js";
import { post, Refusal } from "../server.js";
import { inTurn } from "../turns.js";
import { knowMarkers, SlideFields } from "./fields.js";
import { counted } from "./words.js";

let batch = null; // the files on screen: {rows, afterwards, readings, activity, model}

/** One file, one array of a file, or a folder's spot files. */
class Row {
  constructor(candidate, part = {}) {
    this.candidate = candidate;
    this.array = part.array ?? null;
    this.isLookedAt = false;
    const name = this.array ? `${candidate.name}, array ${this.array}` : candidate.name;
    this.tick = element("input", "");
    this.tick.type = "checkbox";
    this.tick.ariaLabel = `Add ${name}`;
    this.tick.checked = !candidate.is_in_study && !candidate.is_h_and_e;
    this.tick.onchange = () => this.setProblem("");
    this.picture = element("img", "");
    this.picture.alt = "";
    this.about = element("div", "soft small");
    this.problem = element("div", "problem");
    this.fields = new SlideFields(name, () => this.setProblem(""));
    this.fields.setMarker(candidate.marker);
    this.fields.setChromogen(candidate.chromogen);
    this.fields.block.value = this.array ? "" : candidate.block; // arrays are of different blocks
    this.fields.size.value = candidate.mpp ?? "";
    const title = element("b", "", name);
    title.title = candidate.folder;
    this.node = element(
      "tr",
      "",
      element("td", "tick", this.tick),
      element("td", "picture", this.picture),
      element("td", "name", title, this.about, this.problem),
      ...fieldCells(this.fields),
    );
    this.describe("Looking…");
  }

  describe(contents) {
    const { folder, manifest, map, is_in_study: isInStudy, is_h_and_e: isHAndE } = this.candidate;
    const facts = [
      contents,
      `in ${folder.split(/[\\/]/).slice(-2).join("/")}`,
      manifest && `as ${manifest} says${map ? `, with the map ${map}` : ""}`,
      isInStudy && "already in the study",
      isHAndE && "named as H&E, which has no stain to score",
    ];
    this.about.textContent = facts.filter(Boolean).join(" · ");
  }

  showLook(look, part) {
    const { files } = this.candidate;
    this.isLookedAt = true;
    this.picture.src = part.picture;
    this.fields.setUsualSize(look.recorded_mpp);
    this.describe(files > 1 ? counted(files, "image") : piecesWords(part));
  }

  setProblem(text) {
    this.problem.textContent = text;
    showState();
  }
}

function piecesWords(part) {
  return part.spots ? counted(part.spots, "spot") : "1 image";
}

function fieldCells(fields) {
  return [fields.marker, fields.block, fields.scale, fields.chromogen].map((field) => element("td", "", field));
}

/** `afterwards` is called when slides have been added. */
export async function chooseSlides(afterwards) {
  const endings = [...pageData.endings, ...SHEETS];
  const paths = await choose({ title: "Choose slides, or their folder", wants: "files", endings });
  if (paths.length > 0) {
    inTurn(() => showCandidates(paths, afterwards));
  }
}

async function showCandidates(paths, afterwards) {
  say("Looking for slides…", { stays: true });
  const { candidates, notes } = await post("slides/find", { paths });
  say("");
  knowMarkers(candidates.map((candidate) => candidate.marker));
  const rows = candidates.map((candidate) => new Row(candidate));
  batch = { rows, afterwards, readings: new Map(), activity: "", model: null };
  byId("adding-model").textContent = "Use a model…";
  byId("adding-notes").replaceChildren(...notes.map((note) => element("div", "notice warn", note)));
  const forAll = rows.length > 1 ? [rowForAll()] : [];
  byId("candidates").tBodies[0].replaceChildren(...forAll, ...rows.map((row) => row.node));
  showSection(true);
  showState();
  byId("adding-title").focus();
  batch.looking = lookAtAll(batch);
}

function rowForAll() {
  const fields = new SlideFields("all", (name) => {
    for (const row of tickedRows()) {
      row.fields.copy(name, fields);
      row.problem.textContent = "";
    }
    showState();
  });
  batch.forAll = fields;
  const label = element("td", "soft", "Set for all that are ticked");
  label.colSpan = 3;
  return element("tr", "for-all", label, ...fieldCells(fields));
}

/** One at a time, so that the fields can be filled in meanwhile and other readers are served. */
async function lookAtAll(ownBatch) {
  for (const row of [...ownBatch.rows]) {
    const look = await post("slides/look", { candidate: row.candidate.id }).catch((error) => error);
    if (batch !== ownBatch) {
      return;
    }
    if (look instanceof Error) {
      row.isLookedAt = true;
      row.tick.checked = false;
      row.describe("");
      row.setProblem(look.message);
    } else {
      showParts(row, look);
    }
  }
}

function showParts(row, look) {
  if (look.parts.length === 1) {
    row.showLook(look, look.parts[0]);
  } else {
    const arrays = look.parts.map((part) => {
      const array = new Row(row.candidate, part);
      array.tick.checked = row.tick.checked;
      array.fields.copy("marker", row.fields);
      array.fields.copy("chromogen", row.fields);
      array.fields.copy("scale", row.fields);
      array.showLook(look, part);
      return array;
    });
    row.node.replaceWith(...arrays.map((array) => array.node));
    batch.rows.splice(batch.rows.indexOf(row), 1, ...arrays);
  }
  showState();
}

function tickedRows() {
  return batch.rows.filter((row) => row.tick.checked);
}

function showState() {
  const ticked = tickedRows();
  for (const row of batch.rows) {
    row.node.classList.toggle("left-out", !row.tick.checked);
    const unfilled = row.tick.checked && row.isLookedAt ? row.fields.unfilled() : [];
    for (const field of [row.fields.marker, row.fields.size]) {
      field.ariaInvalid = String(unfilled.includes(field));
    }
  }
  byId("adding-go").textContent = ticked.length > 0 ? `Add ${ticked.length}…` : "Add…";
  byId("adding-go").disabled = ticked.length === 0;
  byId("candidates").inert = Boolean(batch.activity);
  byId("adding-words").textContent = batch.activity || advice(ticked);
}

function advice(ticked) {
  const lookedAt = ticked.filter((row) => row.isLookedAt);
  if (ticked.some((row) => !row.fields.marker.value)) {
    return "Say which marker each one shows. Slides with the same block share one map.";
  }
  if (lookedAt.some((row) => !row.fields.size.value)) {
    return "Give the missing pixel size (about 0.5 µm at 20×, 0.25 at 40×), or the spots' diameter.";
  }
  return "Check what is proposed. Slides with the same block share one map.";
}

function setActivity(words) {
  batch.activity = words;
  showState();
}

async function add(ownBatch) {
  try {
    setActivity("Looking at the files…");
    await ownBatch.looking;
    if (batch !== ownBatch) {
      return;
    }
    const [unfilled] = tickedRows().flatMap((row) => row.fields.unfilled());
    if (unfilled) {
      setActivity("");
      unfilled.focus();
      throw new Refusal("Fill in the marked fields, or untick their rows");
    }
    const readings = await readAll(ownBatch);
    if (batch !== ownBatch) {
      return;
    }
    if (readings.length === 0) {
      throw new Refusal("None could be read. Each row says why");
    }
    setActivity("Working out what this changes…");
    await propose("slides/add", { readings }, finish);
  } catch (error) {
    if (["READ_AGAIN", "CHOOSE_AGAIN"].includes(error.code)) {
      ownBatch.readings.clear();
    }
    throw error;
  } finally {
    if (batch === ownBatch) {
      setActivity("");
    }
  }
}

/** A file that cannot be read says why on its row, and the rest go on. */
async function readAll(ownBatch) {
  const byCandidate = Map.groupBy(tickedRows(), (row) => row.candidate);
  const readings = [];
  for (const [index, [candidate, rows]] of [...byCandidate].entries()) {
    if (batch !== ownBatch) {
      break;
    }
    setActivity(`Reading ${candidate.name} (${index + 1} of ${byCandidate.size})…`);
    try {
      readings.push(await read(ownBatch, candidate, rows));
    } catch (error) {
      if (!(error instanceof Refusal)) {
        throw error;
      }
      rows[0].problem.textContent = error.message;
    }
  }
  return readings;
}

/** Gigabytes are not read again for a row that is as it was. */
async function read({ readings: earlier, model }, candidate, rows) {
  const parts = rows.map((row) => ({ ...row.fields.description(), array: row.array }));
  const request = { candidate: candidate.id, parts, model };
  const key = JSON.stringify(request);
  if (!earlier.has(key)) {
    earlier.set(key, (await post("slides/read", request)).reading);
  }
  return earlier.get(key);
}

/** Rows that failed stay, so that they can be mended. */
async function finish() {
  const { afterwards } = batch;
  const failed = new Set(tickedRows().filter((row) => row.problem.textContent).map((row) => row.candidate));
  if (failed.size === 0) {
    leave();
  } else {
    batch.rows.filter((row) => !failed.has(row.candidate)).forEach((row) => row.node.remove());
    batch.rows = batch.rows.filter((row) => failed.has(row.candidate));
    batch.readings.clear();
    const words = "The others were added. Mend these and add them too, or go on without them.";
    byId("adding-notes").replaceChildren(element("div", "notice warn", words));
    byId("adding-cancel").textContent = "Go on without them";
    showState();
  }
  await afterwards();
}

/** The model's own markers join the choices. One of a single marker names the unnamed slides. */
async function useModel(ownBatch, path) {
  const { name, markers } = await post("slides/model/look", { paths: [path] });
  if (batch !== ownBatch) {
    return;
  }
  batch.model = path;
  byId("adding-model").textContent = `Model: ${name}`;
  knowMarkers(markers);
  for (const fields of [...batch.rows.map((row) => row.fields), batch.forAll].filter(Boolean)) {
    const onlyMarker = markers.length === 1 && fields !== batch.forAll ? markers[0] : "";
    fields.setMarker(fields.marker.value || onlyMarker);
  }
  showState();
}

function leave() {
  batch = null;
  showSection(false);
}

function showSection(isAdding) {
  byId("adding").hidden = !isAdding;
  byId("overview").hidden = isAdding;
  byId("adding-cancel").textContent = "Cancel";
}

byId("adding-model").onclick = async () => {
  const ownBatch = batch;
  const [path] = await choose({ title: "A model from an earlier study", wants: "file" });
  if (path) {
    inTurn(() => useModel(ownBatch, path));
  }
};
byId("adding-cancel").onclick = leave;
byId("adding-go").onclick = () => {
  if (!batch.activity) {
    const ownBatch = batch;
    inTurn(() => add(ownBatch));
  }
};
