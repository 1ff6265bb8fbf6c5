// The queue at the left, with its filters.
import { button, byId, element } from "shared/dom.js";
import { counted } from "shared/words.js";
import { inTurn } from "../turns.js";
import { startExpected } from "./expected.js";
import { FILTERS, goTo, isToDo, loadQueue } from "./navigation.js";
import { isBlind, state, watch } from "./state.js";

// A queue may have thousands of lines, so only those round the reader's place are drawn.
const LINES_BEFORE = 40;
const LINES_AFTER = 80;
const LISTS_TO_EMPTY = ["open", "ish", "outdated"];

export function startQueue() {
  startExpected();
  for (const name of FILTERS) {
    byId(name).onchange = () => {
      byId(name).blur();
      inTurn(loadQueue);
    };
  }
  watch(["study"], drawFilters);
  watch(["queue", "position", "spot"], drawQueue);
}

function drawFilters() {
  const markers = Object.entries(state.study.markers).map(([key, marker]) => [key, marker.label]);
  setChoices(byId("marker"), markers.filter(([key]) => key));
  setChoices(byId("slide"), state.study.slides);
}

/** Give a menu its choices after "All", each [value, text]. What was chosen stays, if it can. */
function setChoices(menu, choices) {
  const layout = JSON.stringify(choices);
  if (menu.dataset.layout === layout) {
    return;
  }
  menu.dataset.layout = layout;
  const chosen = menu.value;
  const options = choices.map(([value, text]) => new Option(text, value));
  menu.replaceChildren(menu.options[0], ...options);
  menu.value = chosen;
  menu.selectedIndex = Math.max(menu.selectedIndex, 0);
}

function drawQueue(before) {
  const { queue, position } = state;
  const isWork = isBlind || LISTS_TO_EMPTY.includes(byId("show").value);
  const doneCount = queue.filter(isDone).length;
  const progress = `${doneCount} of ${queue.length} done`;
  byId("count").textContent = isWork ? progress : counted(queue.length, "spot");
  byId("count").hidden = queue.length === 0;
  byId("progress").hidden = !isWork || queue.length === 0;
  byId("progress").max = queue.length || 1;
  byId("progress").value = doneCount;

  const first = Math.max(0, position - LINES_BEFORE);
  const lines = queue.slice(first, first + LINES_BEFORE + LINES_AFTER);
  byId("queue").replaceChildren(...lines.map(lineButton));
  if (state.spot?.id !== before.spot?.id) {
    byId("queue").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }
}

/** A reviewed spot may yet await something else. It is done once it has left that list. */
function isDone(line) {
  const show = byId("show").value;
  if (show === "open") {
    return !isToDo(line);
  }
  return LISTS_TO_EMPTY.includes(show) ? line.hasLeft : line.done;
}

function lineButton(line) {
  const open = () => goTo(state.queue.findIndex((listed) => listed.id === line.id));
  const node = button(isDone(line) ? "done" : `rank-${line.rank}`, () => inTurn(open));
  node.append(element("b", "", line.name), element("span", "soft", line.origin));
  node.title = `${line.name} ${line.origin}${line.rank === 0 ? ": could change a status" : ""}`;
  node.setAttribute("aria-current", line.id === state.spot?.id);
  return node;
}
