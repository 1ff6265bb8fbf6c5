// The slide, in a dialog: choosing a spot, confirming how the map lies, and moving a spot.
import { whose } from "shared/describe.js";
import { button, byId, element, setPressed } from "shared/dom.js";
import { isUnsettled, slideMap, slideNotes } from "shared/slidemap.js";
import { capital, counted, dotted } from "shared/words.js";
import { say } from "../message.js";
import { propose } from "../preview.js";
import { get } from "../server.js";
import { inTurn } from "../turns.js";
import { onSpotInView } from "./decisions.js";
import { loadQueue, openSpot } from "./navigation.js";
import { isBlind, isManager, state, update, watch } from "./state.js";
import { reload } from "./study.js";

const dialog = byId("map");

const KEYS = {
  m: closeSlide,
  escape: closeSlide,
  "+": () => dialog.querySelector(".zoom-in")?.click(),
  "-": () => dialog.querySelector(".zoom-out")?.click(),
};

export function startSlide() {
  byId("map-close").onclick = closeSlide;
  dialog.onclose = followClosing;
  byId("unsettled").onclick = () => inTurn(() => openSlide(state.study.unsettled[0]));
  watch(["study"], drawUnsettled);
  watch(["slideView", "shownFit", "isRelocating"], drawSlide);
  watch(["spot"], followSpot);
  if (!isBlind) {
    startMoving();
  }
}

export async function openSlide(slideId) {
  if (slideId) {
    const slideView = await get(`slides/${slideId}`);
    update({ slideView, shownFit: fitToConfirm(slideView), isRelocating: false });
  }
}

export function pressKeyOnSlide(key) {
  return KEYS[key]?.();
}

/** Take note if the browser has closed the dialog, as it does on Escape. */
export function followClosing() {
  if (state.slideView && !dialog.open) {
    closeSlide();
  }
}

function closeSlide() {
  update({ slideView: null });
  say("");
}

function fitToConfirm({ slide, fits }) {
  if (isManager && slide && isUnsettled(slide)) {
    return slide.chosen ?? slide.proposed ?? fits[0]?.label;
  }
  return null;
}

function chooseSpot(spot) {
  if (!state.isRelocating) {
    return openSpot(spot.id);
  }
  return proposeMove(spot.id === state.spot.id ? { back: true } : { to: spot.id });
}

function proposeFit(fit) {
  const slideId = state.slideView.slide_id;
  return propose("orientation", { slide_id: slideId, label: fit.label }, async () => {
    await reload();
    await loadQueue();
    await openSlide(slideId);
  });
}

async function proposeMove(destination) {
  update({ isRelocating: false });
  try {
    await propose("move", { spot_id: state.spot.id, ...destination }, async () => {
      byId("patient").value = "";
      await reload();
    });
  } catch (refusal) {
    byId("new-patient").hidden = refusal.code !== "UNKNOWN_PATIENT";
    throw refusal;
  }
}

function startMoving() {
  const patient = byId("patient");
  const destinations = {
    confirm: () => ({ to: state.spot.id }),
    "move-back": () => ({ back: true }),
    reassign: () => ({ patient: patient.value }),
    "new-patient": () => ({ patient: patient.value, new: true }),
    control: () => ({ role: "control" }),
    nobody: () => ({ role: "unassigned" }),
  };
  for (const [id, destination] of Object.entries(destinations)) {
    byId(id).onclick = () => onSpotInView(() => proposeMove(destination()));
  }
  byId("relocate").onclick = () => inTurn(() => update({ isRelocating: true }));
  patient.oninput = () => {
    byId("new-patient").hidden = true;
  };
  patient.onkeydown = (event) => {
    if (event.key === "Enter") {
      byId("reassign").click();
    }
  };
}

function drawUnsettled() {
  const count = state.study.unsettled.length;
  byId("unsettled").hidden = count === 0 || !isManager;
  byId("unsettled").textContent = `${counted(count, "slide map")} to confirm`;
}

function followSpot(before) {
  if (state.spot?.id !== before.spot?.id) {
    drawSlide();
  } else if (state.slideView) {
    drawMoving();
  }
}

function drawSlide() {
  if (!state.slideView) {
    dialog.close();
    byId("map-picture").replaceChildren();
    return;
  }
  const { name, slide, spots, fits } = state.slideView;
  byId("map-name").textContent = name;
  byId("map-hint").textContent = slide ? hint() : "";
  byId("map-notes").replaceChildren();
  byId("map-fits").replaceChildren();
  if (slide) {
    const fit = fits.find((candidate) => candidate.label === state.shownFit);
    const onChoose = (spot) => inTurn(() => chooseSpot(spot));
    showPicture(slideMap(slide, spots, onChoose, { chosenId: state.spot?.id, fit }));
    byId("map-notes").append(slideNotes(slide));
    if (isManager && fits.length > 0) {
      byId("map-fits").append(fitChooser(slide, fits, fit));
    }
  }
  drawMoving();
  if (!dialog.open) {
    dialog.showModal();
  }
  dialog.querySelector(".confirm")?.focus({ preventScroll: true });
}

/** Only the rings are replaced while the dialog is open, so that its zoom is kept. */
function showPicture(picture) {
  const shown = dialog.querySelector(".slidemap");
  if (shown) {
    shown.replaceChildren(...picture.querySelector(".slidemap").children);
  } else {
    byId("map-picture").append(picture);
  }
}

function hint() {
  if (state.isRelocating) {
    return "Click the place whose patient this spot has.";
  }
  return "Click a spot to choose it.";
}

function fitChooser(slide, fits, shownFit) {
  const chooser = element("div", "choosing", element("b", "", "The slide shows the map"));
  if (shownFit) {
    const confirm = () => inTurn(() => proposeFit(shownFit));
    const key = element("kbd", "", "Enter");
    chooser.append(button("confirm primary", confirm, key, " It lies like this"));
  }
  chooser.append(element("div", "", ...fits.map((fit) => fitButton(slide, fit))));
  return chooser;
}

function fitButton(slide, fit) {
  const facts = dotted(
    fit.label === slide.chosen && "in use",
    fit.label === slide.proposed && "the likeliest",
    fit.against.length && `${counted(fit.against.length, "spot")} where the map has none`,
  );
  const show = () => inTurn(() => update({ shownFit: fit.label }));
  const choice = button("", show, capital(fit.words), element("div", "hint", facts));
  choice.title = fit.label;
  setPressed(choice, fit.label === state.shownFit);
  return choice;
}

function drawMoving() {
  if (isBlind) {
    return;
  }
  const { spot, slideView } = state;
  const isOnThisSlide = spot?.slide_id === slideView.slide_id;
  byId("moving").hidden = !isOnThisSlide;
  byId("map-spot").textContent = isOnThisSlide ? dotted(spot.spot, whose(spot)) : "";
  byId("patients").replaceChildren(...slideView.patients.map((id) => new Option(id)));
  byId("new-patient").hidden = true;
  byId("move-back").hidden = !spot?.moved;
  byId("relocate").hidden = !slideView.slide;
  byId("confirm").hidden = !slideView.slide;
}
