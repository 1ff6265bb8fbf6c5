// Every action by its key. The buttons press the same keys.
const decide = (changes) => act(() => send("verdict", changes));
const onwards = (by) => go(desk.index + by);
let awaitedField = null;

function awaitLevel(field) {
  awaitedField = field;
  for (const row of document.querySelectorAll(".field")) row.classList.toggle("waiting", row.dataset.field === field);
}

const actions = {
  arrowright: () => act(() => onwards(1)),
  arrowleft: () => act(() => onwards(-1)),
  q: () => awaitLevel("quickscore_proportion"),
  i: () => awaitLevel("quickscore_strength"),
  c: () => byId("note").focus(),
  u: () => act(async () => { show(await ask("undo", {})); say(`Undone on ${desk.spot.spot}`); }),
  m: () => act(() => openMap()),
  z: fit,
  "+": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  escape: () => takePen(null),
  ...(data.blind ? {} : {
    a: () => act(async () => {
      await send("verdict", { accept: true });
      // Stay where the decision leaves a score open.
      if (desk.spot?.reasons.some((reason) => reason.startsWith("The reader"))) say("Saved, but it still needs a percent");
      else await onwards(1);
    }),
    o: () => document.body.classList.toggle("no-overlay"),
    p: () => document.body.classList.toggle("with-pixels"),
    e: () => takePen("skip"),
    r: () => takePen("score"),
    w: () => act(() => send("regions", { kind: "clear" })),
  }),
};
Object.assign(actions, { enter: actions.arrowright, " ": actions.arrowright, "=": actions["+"] });
for (const { dataset } of document.querySelectorAll(".choices button")) actions[dataset.key] = () => decide({ tissue_class: dataset.value });
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => { button.blur(); actions[button.dataset.key](); };
for (const button of document.querySelectorAll(".levels button")) {
  button.onclick = () => { button.blur(); decide({ [button.closest("[data-field]").dataset.field]: Number(button.dataset.value) }); };
}

// A field is saved when it is left, however that happens, unless by Escape.
function saveOnLeaving(id, save) {
  let edited = false;
  byId(id).oninput = () => { edited = true; };
  byId(id).onblur = () => { 
    if (edited) save(byId(id).value.trim());
    edited = false;
    desk.work.then(() => show(desk.spot));
  };
  byId(id).onkeydown = (event) => {
    if (event.key === "Escape") edited = false;
    // A percent holds no letters, so a letter or → ends it and then does its own work.
    const isCommand = id === "percent" && /^([a-z]|ArrowRight)$/i.test(event.key) && !event.ctrlKey && !event.metaKey;
    if (["Enter", "Escape"].includes(event.key) || isCommand) byId(id).blur();
    if (!isCommand) event.stopPropagation();
  };
}
saveOnLeaving("note", (text) => decide({ note: text || null }));
saveOnLeaving("percent", (text) => act(() => {
  const value = text ? Number(text.replace(",", ".").replace("%", "")) : null;
  if (!(value >= 0 && value <= 100)) throw new Error(`${text} is not a percentage from 0 to 100`);
  return send("verdict", { percent_positive: value });
}));

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || key === "shift" || document.activeElement.matches("input, select")) return;
  if (byId("map").open) return void (key === "m" && byId("map").close());
  const field = awaitedField;
  awaitLevel(null);
  if (/^\d$/.test(key) && field) {
    decide({ [field]: Number(key) });
  } else if (/^[\d.]$/.test(key)) {
    byId("percent").value = "";
    return void byId("percent").focus();
  } else if (event.shiftKey && key.startsWith("arrow")) {
    view.x += { arrowleft: 120, arrowright: -120 }[key] ?? 0;
    view.y += { arrowup: 120, arrowdown: -120 }[key] ?? 0;
    place();
  } else if (!actions[key]) {
    return;
  } else if (!event.repeat || !/^[a-z]$/.test(key)) {  // a held key must not accept a whole queue
    actions[key]();
  }
  event.preventDefault();
};
