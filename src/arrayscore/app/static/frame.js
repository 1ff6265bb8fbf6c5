// What every page does by itself.
import { byId, element, pageData } from "shared/dom.js";
import { followScoring, progressWords } from "./scoring.js";

function showScoring({ detail: standing }) {
  const chip = element(pageData.rights === "owner" ? "a" : "span", "chip");
  chip.href = "slides";
  chip.style.textDecoration = "none";
  chip.title = progressWords(standing);
  chip.textContent = standing.total ? `Scoring ${standing.done} of ${standing.total}` : "Scoring";
  byId("scoring").replaceChildren(chip);
  byId("scoring").hidden = !standing.is_running;
}

byId("news")?.showModal();
if (pageData.rights) {
  document.addEventListener("scoring", showScoring);
  followScoring();
}
