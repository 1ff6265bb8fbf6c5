// The review desk.
import { inTurn } from "../turns.js";
import { startDetails } from "./details.js";
import { startFields } from "./fields.js";
import { startKeys } from "./keys.js";
import { loadQueue } from "./navigation.js";
import { startPicture } from "./picture.js";
import { startQueue } from "./queue.js";
import { startRegions } from "./regions.js";
import { startSlide } from "./slide.js";
import { followOthers, loadStudy } from "./study.js";
import { startTeaching } from "./teaching.js";
import { startThresholds } from "./thresholds.js";

document.body.dataset.refused = "Not saved: ";
startQueue();
startPicture();
startDetails();
startFields();
startSlide();
startRegions();
startTeaching();
startThresholds();
startKeys();

inTurn(async () => {
  await loadStudy();
  await loadQueue();
  followOthers();
});
