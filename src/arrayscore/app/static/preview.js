// Showing what a change would do to the patients, and making it only when the reader agrees.
import { byId, element } from "shared/dom.js";
import { say } from "./message.js";
import { post } from "./server.js";
import { dropWaiting, inTurn } from "./turns.js";

const dialog = byId("preview");

/** Show a change's preview. `afterwards` is called once the reader has had it applied. */
export async function propose(change, afterwards) {
  const preview = await post("previews", { change });
  dropWaiting(); // no key answers a question that has not been seen
  byId("preview-title").textContent = preview.title;
  byId("preview-body").replaceChildren(...preview.lines.map(previewLine));
  byId("preview-apply").onclick = () => inTurn(() => apply(change, preview, afterwards));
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

async function apply(change, preview, afterwards) {
  if (!dialog.open) {
    return; // a second click, or it was cancelled
  }
  let answer;
  try {
    answer = await post("changes", { change, seen: preview.state });
  } catch (refusal) {
    if (refusal.code === "PREVIEW_OUTDATED") {
      await propose(change, afterwards);
    }
    throw refusal;
  }
  dialog.close();
  await afterwards();
  say(answer.said);
}
