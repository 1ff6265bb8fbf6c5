// The review desk.
import { inTurn } from "../turns.js";
import { startDetails } from "./details.js";
import { startEnding } from "./ending.js";
import { startFields } from "./fields.js";
import { startKeys } from "./keys.js";
import { followLink } from "./navigation.js";
import { startPicture } from "./picture.js";
import { startQueue } from "./queue.js";
import { startRegions } from "./regions.js";
import { startSections } from "./sections.js";
import { startSlide } from "./slide.js";
import { isManager } from "./state.js";
import { followOthers, loadStudy } from "./study.js";
import { startTeaching } from "./teaching.js";
import { startThresholds } from "./thresholds.js";

document.body.dataset.refused = "Not saved: ";
startQueue();
startPicture();
startEnding();
startDetails();
startFields();
startSlide();
startRegions();
startSections();
startTeaching();
if (isManager) {
  startThresholds();
}
startKeys();

inTurn(async () => {
  await loadStudy();
  followOthers();
  await followLink();
});
window.onhashchange = () => inTurn(followLink);
