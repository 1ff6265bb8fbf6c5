// Showing what a change would do to the patients, and making it only when the reader agrees.
import { byId, element } from "shared/dom.js";
import { say } from "./message.js";
import { post } from "./server.js";
import { dropWaiting, inTurn } from "./turns.js";

const dialog = byId("preview");

/**
 * Post a change to a route that answers with an offer, and show its preview. `afterwards` is
 * called once the reader has had it applied.
 */
export async function propose(path, change, afterwards) {
  const preview = await post(path, change);
  const again = () => propose(path, change, afterwards);
  dropWaiting(); // no key answers a question that has not been seen
  byId("preview-title").textContent = preview.title;
  byId("preview-body").replaceChildren(
    ...preview.warnings.map((warning) => element("div", "notice warn", warning)),
    ...preview.notes.map((note) => element("div", "note", note)),
    ...preview.lines.map(previewLine),
  );
  byId("preview-apply").onclick = () => inTurn(() => apply(preview, again, afterwards));
  byId("preview-cancel").onclick = () => dialog.close();
  byId("preview-apply").onkeydown = (event) => {
    if (event.repeat) {
      event.preventDefault(); // nor does the key that asked it, by being held
    }
  };
  if (!dialog.open) {
    dialog.showModal();
  }
  byId("preview-apply").focus();
  say("");
}

/** An indented line is one patient or one decision, under the line that counts them. */
function previewLine(line) {
  return element("div", line.startsWith(" ") ? "item" : "summary", line.trim());
}

async function apply(preview, again, afterwards) {
  if (!dialog.open) {
    return; // a second click, or it was cancelled
  }
  let answer;
  try {
    answer = await post(`offers/${preview.id}`);
  } catch (refusal) {
    if (refusal.code === "PREVIEW_OUTDATED") {
      await again();
    }
    throw refusal;
  }
  dialog.close();
  await afterwards();
  say(answer.said);
}
