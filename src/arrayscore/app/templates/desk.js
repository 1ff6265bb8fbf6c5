// The queue and the current spot.
const LINES_SHOWN = 120;
const desk = { queue: [], index: 0, spot: null, work: Promise.resolve(), failures: 0 };

function say(text, isError = false) {
  const line = byId("map").open ? byId("map-message") : byId("message");  // a dialog covers the page
  for (const other of document.querySelectorAll("[role=status]")) Object.assign(other, { textContent: "", className: "" });
  Object.assign(line, { textContent: text, className: isError ? "error" : "" });
}

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, post).catch(() => null);
  if (!response || response.status === 403) throw new Error("the desk has stopped; start it again and open its new address");
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), answer);
  return answer;
}

// Actions run in turn, so that a quick second key meets the spot that the first one left.
// Those typed ahead of a failure are dropped.
function act(action) {
  const { failures } = desk;
  desk.work = desk.work.then(() => failures === desk.failures && action()).catch((error) => {
    desk.failures += 1;
    say(`Not saved: ${error.message}`, true);
  });
}

async function send(what, body) {
  if (!desk.spot) return;
  show(await ask(`spots/${desk.spot.id}/${what}`, body));
  say(`Saved ${desk.spot.spot}`);
}

const fetchQueue = () => ask(`queue?${new URLSearchParams(["show", "marker", "slide", "search"].map((id) => [id, byId(id).value]))}`);

async function loadQueue() {
  desk.queue = await fetchQueue();
  await go(0);
}

// Finished lines keep their place, so that the reader does not lose theirs. New ones join at the end.
async function followQueue() {
  const fresh = new Map((await fetchQueue()).map((line) => [line[0], line]));
  const listed = new Set(desk.queue.map(([id]) => id));
  desk.queue = [...desk.queue.map((line) => fresh.get(line[0]) ?? [...line.slice(0, 3), null, true]),
    ...[...fresh.values()].filter(([id]) => !listed.has(id))];
  showQueue();
}

async function go(index) {
  if (index >= desk.queue.length) await followQueue();
  desk.index = Math.max(0, Math.min(index, desk.queue.length));
  const line = desk.queue[desk.index];
  show(line ? await ask(`spots/${line[0]}`) : null);
  const next = desk.queue[desk.index + 1];
  if (next) ask(`spots/${next[0]}`).then(preload, () => {});
}

function preload(spot) {
  if (!spot.picture) return;
  desk.preloaded = [endings.view, "-full.jpg"]
    .map((ending) => Object.assign(new Image(), { src: spot.picture + ending }));
}

const isFiltered = () => byId("search").value || byId("slide").value !== "0";

function show(spot) {
  const isNew = spot?.id !== desk.spot?.id || !spot;
  desk.spot = spot;
  const at = desk.queue.findIndex((line) => line[0] === spot?.id);
  if (at >= 0) [desk.index, desk.queue[at]] = [at, spot.line];
  for (const line of spot?.related ?? []) {  // a decision can refer the patient, or clear them
    const own = desk.queue.findIndex(([id]) => id === line[0]);
    if (own >= 0) desk.queue[own] = line[3] === null && desk.queue[own][3] !== null ? [...line.slice(0, 4), true] : line;
    else if (line[3] !== null && byId("show").value === "open" && !isFiltered()) desk.queue.splice(desk.index + 1, 0, line);
  }
  if (isNew) showPicture(spot);
  showThresholds();  // which also fetches an overlay that has changed
  document.body.classList.toggle("is-her2", Boolean(spot?.is_her2));
  showQueue();
  byId("verdict").hidden = !spot;
  byId("name").replaceChildren(spot?.spot ?? "");
  byId("stain").textContent = markers[spot?.marker] ?? "";
  byId("details").replaceChildren(...(spot ? details(spot) : []));
  if (!spot) return;
  drawRegions();
  for (const button of document.querySelectorAll("div[data-field] button")) {
    button.setAttribute("aria-pressed", button.dataset.value === String(spot.verdict[button.closest("[data-field]").dataset.field]));
  }
  for (const input of document.querySelectorAll("input[data-field]")) {
    // What is being typed stays, but a box that was entered ahead of its spot has none of the last spot's text.
    if (!input.dataset.edited) input.value = spot.verdict[input.dataset.field] ?? "";
    if (input === document.activeElement && !input.dataset.edited) input.select();
  }
}

function showPicture(spot) {
  const left = desk.queue.filter((line) => (data.blind ? !line[4] : line[3] !== null)).length;
  const end = left ? `End of the queue: ${left} still open` : "Nothing is left to review here";
  byId("empty").textContent = spot ? (spot.picture ? "" : "No picture") : end;
  byId("ruler").hidden = !spot?.picture;
  const layers = spot?.picture ? pictures(spot, endings.view).slice(0, data.blind ? 1 : 3) : [];
  byId("canvas").replaceChildren(...layers);
  if (!layers.length) return;
  showSize(spot.size_um);
  // The stored picture shows at once; the scan's own resolution replaces it when it is ready.
  const full = Object.assign(new Image(), { src: `${spot.picture}-full.jpg`, alt: layers[0].alt, className: "full" });
  full.decode().then(() => layers[0].replaceWith(full), () => {});
}

function showQueue() {
  const first = Math.max(0, desk.index - LINES_SHOWN / 3);
  const done = desk.queue.filter((line) => line[4]).length;
  byId("count").textContent = `${done} of ${desk.queue.length} done`;
  Object.assign(byId("progress"), { max: desk.queue.length || 1, value: done });
  byId("queue").replaceChildren(...desk.queue.slice(first, first + LINES_SHOWN).map(([id, name, from, rank, isDone], k) => {
    const line = element("button", isDone ? "done" : `rank-${rank}`, element("b", "", name), element("span", "soft", from));
    line.setAttribute("aria-current", id === desk.spot?.id);
    return Object.assign(line, { title: rank === 0 ? "Could change a status" : name, onclick: () => act(() => go(first + k)) });
  }));
  byId("queue").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

const brief = (spot) => spot.status === "scored" && !spot.is_her2 && element("div", "hint", [capital(spot.tissue_class),
  ...[["quickscore_proportion", "proportion"], ["quickscore_strength", "strength"], ["allred", "Allred"]]
    .map(([name, label]) => `${label} ${spot[name] ?? "open"}`)].join(" · "));

const thumbnails = (spots, nameOf) => element("div", "others", ...spots.map((other) => Object.assign(
  element("button", "", other.picture ? pictures(other, endings.thumbnail)[0] : "", `${nameOf(other)} · ${outcome(other)}`),
  { onclick: () => act(async () => show(await ask(`spots/${other.id}`))) })));

function historyOf(spot) {
  const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const lines = spot.history.map(([who, what, time]) => element("div", "hint", `${who} ${what} `, element("span", "soft", when(time))));
  return element("div", "history", ...(lines.length ? [element("h3", "", "History"), ...lines] : []));
}

function details(spot) {
  const from = element("div", "soft", origin(spot));
  if (data.blind) return [from, historyOf(spot)];
  const own = element("div", spot.refer ? "refer" : "", ...headline(spot), brief(spot), ...reasons(spot));
  const stains = spot.stains.length ? [element("h3", "", "The same core in other stains"), thumbnails(spot.stains, (other) => markers[other.marker] ?? other.slide)] : [];
  const rest = [...stains, historyOf(spot), scoreTable(spot)];
  if (!spot.whole) return [from, own, ...rest];
  const { patient, percent_positive: share, marker_status: status, spots_used: used, spots_total: total } = spot.whole;
  const known = Object.fromEntries(Object.entries(spot.whole).filter(([, value]) => value !== null));
  const summary = [(share != null || "her2_score" in known) && outcome(known), status, `${used} of ${total} spots`].filter(Boolean).join(" · ");
  return [from, own, element("h3", "", `Patient ${patient}: ${summary}`),
    element("div", spot.whole.refer ? "refer" : "", ...reasons(spot.whole)), thumbnails(spot.others, (other) => other.spot), ...rest];
}

for (const id of ["show", "marker", "slide", "search"]) byId(id).onchange = () => { byId(id).blur(); act(loadQueue); };
onresize = fit;
act(loadQueue);
