// Trying other thresholds on the spot in view.
const sliders = Object.fromEntries(["positive", "moderate", "strong"].map((name) => [name, byId(`cut-${name}`)]));
let trial = null;

function showThresholds(isShown = !byId("thresholds").hidden) {
  trial = isShown && desk.spot?.thresholds ? { ...desk.spot.thresholds } : null;
  byId("thresholds").hidden = !trial;
  byId("preview").textContent = "";
  const overlay = byId("canvas").querySelector(".overlay");
  if (overlay) overlay.src = desk.spot.picture + overlayEnding(desk.spot);
  if (trial) labelSliders();
}

function labelSliders() {
  for (const [name, slider] of Object.entries(sliders)) {
    slider.value = trial[name] ?? 0.1;
    slider.previousElementSibling.value = trial[name] ?? "built-in";
  }
}

for (const [name, slider] of Object.entries(sliders)) {
  slider.oninput = () => {
    const wanted = trial = { ...trial, [name]: Number(slider.value) };
    // They stay in rising order, as they will be stored.
    wanted.moderate = Math.max(wanted.moderate, wanted.positive ?? 0);
    wanted.strong = Math.max(wanted.strong, wanted.moderate);
    labelSliders();
    act(async () => {
      if (wanted !== trial) return;  // the slider has moved on
      const { spot, overlay } = await ask(`spots/${desk.spot.id}/thresholds`, wanted);
      byId("preview").textContent = `Preview: ${outcome(spot)}${"h_score" in spot ? `, H-score ${Math.round(spot.h_score)}` : ""}`;
      byId("canvas").querySelector(".overlay").src = `data:image/svg+xml,${encodeURIComponent(overlay)}`;
    });
  };
  slider.onpointerup = () => slider.blur();
}
for (const button of document.querySelectorAll("[data-scope]")) {
  const usual = button.dataset.scope === "usual";
  button.onclick = () => act(async () => {
    button.blur();
    await send("thresholds", { ...trial, usual, scope: usual ? "marker" : button.dataset.scope });
    showLesson();
  });
}
