// Every action by its key. The buttons press the same keys.
const decide = (changes) => act(() => send("verdict", changes));
const onwards = (by) => go(desk.index + by);
const isHer2 = () => Boolean(desk.spot?.is_her2);
let awaitedField = null;

function awaitLevel(field) {
  awaitedField = field;
  for (const row of document.querySelectorAll(".field")) row.classList.toggle("waiting", row.dataset.field === field);
}

function enter(id) {
  byId(id).focus();
  byId(id).select();
}

async function undo() {
  const { said, spot } = await ask("undo", {});
  await followQueue();
  show(spot ?? (desk.spot && await ask(`spots/${desk.spot.id}`)));
  await showUnsettled();
  if (byId("map").open) await openMap(shownSlide);
  if (!data.blind) showLesson();
  say(said);
}

const actions = {
  arrowright: () => act(() => onwards(1)),
  arrowleft: () => act(() => onwards(-1)),
  q: () => isHer2() || awaitLevel("quickscore_proportion"),
  i: () => awaitLevel(isHer2() ? "ish" : "quickscore_strength"),
  l: () => isHer2() || awaitLevel("allred"),
  h: () => isHer2() || enter("h-score"),
  c: () => enter("note"),
  u: () => act(undo),
  m: () => act(() => openMap()),
  z: fit,
  "+": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  escape: () => { takePen(null); takeBrush(null); showThresholds(false); },
  ...(data.blind ? {} : {
    a: () => act(async () => {
      await send("verdict", { accept: true });
      if (desk.spot?.hint) say(`Saved, but ${desk.spot.spot} is still open: ${desk.spot.hint}`, true);
      else await onwards(1);
    }),
    b: () => takeBrush(brush.cell ? null : brush.last),
    g: () => showThresholds(byId("thresholds").hidden),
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
  button.onclick = () => { button.blur(); decide({ [button.closest("[data-field]").dataset.field]: isNaN(button.dataset.value) ? button.dataset.value : Number(button.dataset.value) }); };
}

// A field is saved when it is left, however that happens, unless by Escape.
for (const input of document.querySelectorAll("input[data-field]")) {
  input.oninput = () => { input.dataset.edited = "yes"; };
  input.onblur = () => {
    if (input.dataset.edited) decide({ [input.dataset.field]: input.value.trim() || null });
    delete input.dataset.edited;
    desk.work.then(() => show(desk.spot));
  };
  input.onkeydown = (event) => {
    if (event.key === "Escape") delete input.dataset.edited;
    // A number holds no letters, so a letter or → ends it and then does its own work.
    const isCommand = input.id !== "note" && /^([a-z]|ArrowRight)$/i.test(event.key) && !event.ctrlKey && !event.metaKey;
    if (["Enter", "Escape"].includes(event.key) || isCommand) input.blur();
    if (!isCommand) event.stopPropagation();
  };
}

let lastKey = "";
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || key === "shift" || document.activeElement.matches("input, select")) return;
  if (byId("map").open) return void {
    m: () => byId("map").close(), u: actions.u,
    "+": () => document.querySelector(".slidezoom button")?.click(), "-": () => document.querySelector(".slidezoom :last-child")?.click(),
  }[key]?.();
  const [field, previous] = [awaitedField, lastKey];
  lastKey = key;
  awaitLevel(null);
  if (/^\d$/.test(key) && field) {
    decide({ [field]: field === "ish" ? ["not amplified", "amplified"][key] ?? key : Number(key) });
  } else if (/^\d$/.test(key) && brush.cell) {
    document.querySelector(`[data-digit="${key}"]`)?.click();
  } else if (/^\d$/.test(key) && isHer2()) {
    decide({ her2_score: Number(key) });
  } else if (key === "+" && isHer2() && /^\d$/.test(previous)) {
    // "3+" is one score, and no call to zoom.
  } else if (/^[\d.,<>]$/.test(key)) {
    return enter("percent");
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
