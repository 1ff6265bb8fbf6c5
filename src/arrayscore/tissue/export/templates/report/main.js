// The study's report.
import { startGallery } from "report/gallery.js";
import { startPatients } from "report/patients.js";
import { startPrinting } from "report/print.js";
import { startSlides } from "report/slides.js";
import { startViewer } from "report/viewer.js";

startViewer();
startGallery();
startSlides();
startPatients();
startPrinting();
