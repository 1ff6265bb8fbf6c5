// The history, the latest change first.
import { button, byId, element } from "shared/dom.js";
import { capital } from "shared/words.js";
import { warn } from "../message.js";
import { propose } from "../preview.js";
import { get } from "../server.js";
import { inTurn } from "../turns.js";

const PATIENTS_NAMED = 4;
const TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

let lines = [];
let latestRequest = 0;

/** Fetch lines until there are `count`, or no more. Those that are `kept` are not fetched again. */
async function show({ kept = [], count = 1 } = {}) {
  const request = ++latestRequest;
  const query = { search: byId("search").value, decisions: byId("decisions").checked };
  const fetched = [...kept];
  let answer;
  do {
    const before = fetched.length > 0 ? { before: fetched.at(-1).number } : {};
    answer = await get("history/lines", { ...query, ...before });
    fetched.push(...answer.lines);
  } while (answer.has_more && fetched.length < count);
  if (request !== latestRequest) {
    return; // more was typed meanwhile
  }
  lines = fetched;
  byId("lines").replaceChildren(...lines.map(row));
  byId("more").hidden = !answer.has_more;
  byId("nothing").hidden = lines.length > 0;
  byId("nothing").textContent = answer.total ? "No change has all of that." : "Nothing has been done yet.";
}

function row(line) {
  const node = element(
    "tr",
    line.in_force ? "" : "undone",
    element("td", "number soft", String(line.number)),
    element("td", "when soft", TIME.format(new Date(line.time))),
    element("td", "reader", line.reader, line.blind && element("span", "soft", " (blind)")),
    element("td", "", deed(line), !line.in_force && " ", !line.in_force && element("span", "chip", "taken back")),
    element("td", "patients", patients(line.patients)),
    element("td", "action", reversal(line)),
  );
  node.id = `change-${line.number}`;
  return node;
}

function deed(line) {
  const node = element(line.spot_id ? "a" : "span", "deed", capital(line.deed));
  if (line.spot_id) {
    node.href = `desk#spot=${line.spot_id}`;
  }
  return node;
}

function patients(ids) {
  if (ids.length <= PATIENTS_NAMED) {
    return ids.join(", ");
  }
  return element("details", "", element("summary", "", `${ids.length} patients`), ids.join(", "));
}

function reversal(line) {
  if (!line.can_undo && !line.can_redo) {
    return null;
  }
  async function afterwards() {
    await show({ count: lines.length + 1 });
    byId(`change-${line.number}`)?.querySelector("button")?.focus();
  }
  const body = { number: line.number, redo: line.can_redo };
  const verb = line.can_redo ? "Redo" : "Undo";
  const node = button("", () => inTurn(() => propose("history/reversal", body, afterwards)), verb);
  node.ariaLabel = `${verb} change ${line.number}`;
  return node;
}

function showAnew() {
  show().catch((refusal) => warn(refusal.message));
}

byId("search").oninput = showAnew;
byId("decisions").oninput = showAnew;
byId("more").onclick = () => inTurn(() => show({ kept: lines }));
showAnew();
