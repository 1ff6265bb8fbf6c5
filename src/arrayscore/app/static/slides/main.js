// The Slides page: what to do next, the study's slides, and its markers.
import { button, byId, element } from "shared/dom.js";
import { choose } from "../chooser.js";
import { say, warn } from "../message.js";
import { propose } from "../preview.js";
import { followScoring } from "../scoring.js";
import { get, post } from "../server.js";
import { inTurn } from "../turns.js";
import { chooseSlides } from "./adding.js";
import { showBatches } from "./batches.js";
import { knowMarkers } from "./fields.js";
import { showSlides } from "./list.js";
import { showMarkers } from "./markers.js";
import { showNext, showProgress } from "./next.js";
import { counted } from "./words.js";

const REFRESH_MS = 3000; // while it is scored; the list of a large study takes a while to make

let latestRefresh = 0;
let refreshedAt = 0;
let standing = { is_running: false, done: 0, total: 0, seconds_left: null };
let shownTroubles = "";

const actions = {
  add: () => chooseSlides(refreshAndFocus),
  score: () => command("scoring/start"),
  stop: () => command("scoring/stop"),
};

function command(path, body) {
  inTurn(async () => {
    await post(path, body);
    await Promise.all([followScoring(), refresh()]);
  });
}

async function refresh() {
  const ownRefresh = ++latestRefresh;
  refreshedAt = Date.now();
  const study = await get("slides/list");
  if (ownRefresh !== latestRefresh) {
    return;
  }
  knowMarkers(study.marker_choices);
  showNext(study, actions);
  if (study.is_scoring) {
    showProgress(standing);
  }
  showTroubles(study);
  showSlides(study.slides, refresh);
  showBatches(study.batches, refresh);
  showMarkers(study, refresh);
  byId("filled").hidden = study.slides.length === 0;
  byId("overview").hidden = !byId("adding").hidden;
}

async function refreshAndFocus() {
  await refresh();
  byId("next-actions").querySelector(".primary")?.focus();
}

function showTroubles({ slides, problem, is_scoring: isScoring }) {
  const missing = slides.filter((slide) => slide.missing > 0).length;
  const failed = slides.reduce((total, slide) => total + (slide.can_retry ? slide.failed : 0), 0);
  const notices = [];
  if (problem) {
    notices.push(element("div", "notice bad", problem));
  }
  if (missing > 0) {
    const words = `The files of ${counted(missing, "slide")} have moved, or their disk is not there. Their results are kept.`;
    notices.push(element("div", "notice warn", words, button("", findMoved, "Find them…")));
  }
  if (failed > 0 && !isScoring) {
    const retry = button("", () => command("scoring/start", { failed_too: true }), "Try again");
    const words = `${counted(failed, "spot")} could not be scored. The causes are below.`;
    notices.push(element("div", "notice bad", words, retry));
  }
  const text = notices.map((notice) => notice.textContent).join();
  if (text !== shownTroubles) {
    shownTroubles = text;
    byId("troubles").replaceChildren(...notices);
  }
}

async function findMoved() {
  const paths = await choose({ title: "Where are they now?", wants: "folder" });
  if (paths.length > 0) {
    inTurn(() => {
      say("Looking for them…", { stays: true });
      return propose("slides/moved", { paths }, refresh);
    });
  }
}

document.addEventListener("scoring", ({ detail }) => {
  const goesOn = standing.is_running && detail.is_running;
  standing = detail;
  if (standing.is_running && !byId("bar").hidden) {
    showProgress(standing);
  }
  if (!goesOn || Date.now() - refreshedAt > REFRESH_MS) {
    refresh().catch((error) => warn(error.message));
  }
});

for (const closer of document.querySelectorAll("[data-closes]")) {
  closer.onclick = () => closer.closest("dialog").close();
}
byId("add").onclick = actions.add;
inTurn(refreshAndFocus);
