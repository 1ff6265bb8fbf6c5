// The two tables: sittings with their addresses, and packs.
import { button, byId, element } from "shared/dom.js";
import { counted } from "shared/words.js";
import { say } from "../message.js";
import { get, post } from "../server.js";
import { inTurn } from "../turns.js";

const drawn = {}; // by part, the data that it shows
let latestRequest = 0;

/** Draw the page as the study now stands. Returns whether a pack is being written. */
export async function refresh() {
  const request = ++latestRequest;
  const { sittings, packs, problems, writing } = await get("readers/list");
  if (request === latestRequest) {
    drawIfNew("sittings", sittings, drawSittings);
    drawIfNew("packs", packs, drawPacks);
    drawIfNew("writing", { ...writing, problems }, drawWriting);
  }
  return writing.is_running;
}

/** What has not changed is left alone, so that a selection in it stays. */
function drawIfNew(part, data, draw) {
  const text = JSON.stringify(data);
  if (drawn[part] !== text) {
    drawn[part] = text;
    draw(data);
  }
}

function drawSittings(sittings) {
  const focusedId = document.activeElement.id;
  const rows = sittings.map((sitting) =>
    row(who(sitting), howFar(sitting), [when(sitting.latest)], [addressOf(sitting)]),
  );
  byId("sittings").tBodies[0].replaceChildren(...rows);
  byId(focusedId)?.focus(); // a reader's decision must not take the keyboard's place away
}

function drawPacks(packs) {
  const rows = packs.map((pack) => {
    const imported = pack.imported ? when(pack.imported) : element("span", "soft", "Not back yet");
    const file = [pack.file, element("span", "soft", ` · ${when(pack.written)}`)];
    return row(who(pack), howFar(pack), [imported], file);
  });
  byId("packs").tBodies[0].replaceChildren(...rows);
  byId("packs").hidden = packs.length === 0;
  const isAwaited = packs.some((pack) => !pack.imported);
  byId("import").hidden = packs.length === 0;
  byId("import").classList.toggle("primary", isAwaited);
  byId("pack").classList.toggle("primary", !isAwaited);
}

function drawWriting(writing) {
  byId("writing").hidden = !writing.is_running;
  byId("pack").disabled = writing.is_running;
  const progress = writing.total > 0 ? `: ${writing.done} of ${counted(writing.total, "spot")}` : "";
  byId("writing-words").textContent = `Writing a pack for ${writing.reader}${progress}`;
  byId("writing").querySelector("progress").value = writing.done / (writing.total || 1);

  const problems = [writing.problem, ...writing.problems].filter(Boolean);
  const lines = problems.map((problem) => element("div", "notice bad", problem));
  if (writing.path) {
    const file = element("b", "", writing.path);
    const rest = ` (${writing.megabytes.toFixed(1)} MB) to ${writing.reader}, who unpacks it and opens its page.`;
    lines.push(element("div", "notice good", "Send ", file, rest));
    lines.push(...writing.notes.map((note) => element("div", "notice warn", note)));
  }
  byId("outcome").replaceChildren(...lines);
}

function row(...cells) {
  return element("tr", "", ...cells.map((parts) => element("td", "", ...parts)));
}

function who({ reader, sitting, blind }) {
  return [
    element("b", "", reader),
    sitting !== "1" && `, sitting ${sitting}`,
    blind && element("span", "chip warn", "Blind"),
  ];
}

function howFar({ scored, total }) {
  if (!total) {
    return [counted(scored, "spot")];
  }
  const bar = element("progress", "");
  bar.value = scored / total;
  bar.ariaHidden = "true";
  return [bar, `${scored} of ${total}`];
}

function when(time) {
  const parts = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  return time ? new Date(time).toLocaleString("en-GB", parts) : "";
}

function addressOf({ reader, token, is_owner: isOwner }) {
  if (!token) {
    return element("span", "soft", isOwner ? "Yours" : "None");
  }
  const address = new URL(`../${token}/`, location.href).href;
  const link = element("a", "button", "Open");
  Object.assign(link, { href: address, target: "_blank", rel: "noreferrer" });
  const controls = {
    copy: button("", () => copy(address, reader), "Copy"),
    open: link,
    withdraw: button("quiet", () => inTurn(() => withdraw(token, reader)), "Withdraw"),
  };
  for (const [name, control] of Object.entries(controls)) {
    control.id = `${name}-${token}`;
    control.ariaLabel = `${control.textContent} ${reader}'s address`;
  }
  return element("div", "row", ...Object.values(controls));
}

async function copy(address, reader) {
  try {
    await navigator.clipboard.writeText(address);
    say(`Copied. Whoever has this address decides as ${reader}.`);
  } catch {
    say("The browser does not allow copying. Press Open, and copy the address from there.");
  }
}

async function withdraw(token, reader) {
  await post("readers/withdrawal", { token });
  await refresh();
  byId("invite").focus();
  say(`${reader}'s address opens nothing now. Their decisions stay.`);
}
