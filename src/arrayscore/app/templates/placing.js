// The slide's picture: choosing a spot, confirming the map, and moving a misplaced spot.
let relocating = false;
let shownSlide = null;

async function openMap(slideId = desk.spot?.slide_id, previewed = null) {
  if (!slideId) return;
  const { slide, spots, patients, fits = [] } = await ask(`slides/${slideId}`);
  shownSlide = slideId;
  const here = desk.spot?.slide_id === slideId;
  const choose = (spot) => act(async () => {
    if (relocating) return moveSpot(spot.id === desk.spot.id ? { back: true } : { to: spot.id });
    show(await ask(`spots/${spot.id}`));
    await openMap();
  });
  const isOpen = Boolean(slide?.problem || slide?.unlike);
  const preview = fits.find((fit) => fit.label === (previewed ?? (isOpen && (slide.chosen ?? slide.proposed ?? fits[0]?.label))));
  const confirm = Object.assign(element("button", "confirm", element("kbd", "", "Enter"), " It lies like this"), {
    onclick: () => act(async () => {
      await ask(`slides/${slideId}/orientation`, { label: preview.label });
      await showUnsettled();
      await loadQueue();
      await openMap(slideId);
      say(`Saved: the slide shows the map ${preview.words}`);
    }),
  });
  const choices = fits.map((fit) => {
    const facts = [fit.label === slide.chosen && "in use", fit.label === slide.proposed && "the likeliest",
      fit.against.length && `${fit.against.length} spot(s) where the map has none`].filter(Boolean).join(" · ");
    const button = element("button", "", capital(fit.words), element("div", "hint", facts));
    button.setAttribute("aria-pressed", fit === preview);
    return Object.assign(button, { title: `--orientation ${fit.label}`, onclick: () => act(() => openMap(slideId, fit.label)) });
  });
  const chooser = fits.length ? element("div", "choosing", element("b", "", "The slide shows the map"), preview && confirm, element("div", "", ...choices)) : "";
  byId("map-name").textContent = slide?.name ?? desk.spot.slide;
  byId("map-hint").textContent = relocating ? "Click the place whose patient this spot has." : slide ? "Click a spot to choose it." : "";
  byId("map-body").replaceChildren(...(slide ? [slideNotes(slide), element("div", "placing",
    slideMap(slide, spots, choose, { marked: desk.spot?.id, ids: preview?.ids, against: preview?.against }), chooser)] : []));
  if (!data.blind) {
    byId("moving").hidden = !here;
    byId("map-spot").textContent = here ? [desk.spot.spot, whose(desk.spot)].filter(Boolean).join(" · ") : "";
    byId("patients").replaceChildren(...patients.map((id) => new Option(id)));
    byId("new-patient").hidden = true;
    byId("move-back").hidden = !desk.spot?.moved;
    byId("relocate").hidden = byId("confirm").hidden = !slide;
  }
  if (!byId("map").open) byId("map").showModal();
  if (preview) confirm.focus({ preventScroll: true });
}

async function moveSpot(move) {
  relocating = false;
  await send("move", move).catch((error) => {
    byId("new-patient").hidden = !error.unknown_patient;
    throw error;
  });
  byId("patient").value = "";
  await followQueue();
  await openMap();
}

async function showUnsettled() {
  const slides = await ask("unsettled");
  const count = slides.length;
  byId("unsettled").onclick = () => act(() => openMap(slides[0]));
  Object.assign(byId("unsettled"), { hidden: !count, textContent: `${count} slide map${count > 1 ? "s" : ""} to confirm` });
}

byId("map-close").onclick = () => byId("map").close();
byId("map").onclose = () => { relocating = false; say(""); };
if (!data.blind) {
  byId("confirm").onclick = () => act(() => moveSpot({ to: desk.spot.id }));
  byId("relocate").onclick = () => act(() => { relocating = true; return openMap(); });
  byId("reassign").onclick = () => act(() => moveSpot({ patient: byId("patient").value }));
  byId("new-patient").onclick = () => act(() => moveSpot({ patient: byId("patient").value, new: true }));
  byId("move-back").onclick = () => act(() => moveSpot({ back: true }));
  byId("patient").oninput = () => { byId("new-patient").hidden = true; };
  byId("patient").onkeydown = (event) => { if (event.key === "Enter") byId("reassign").click(); };
  byId("control").onclick = () => act(() => moveSpot({ role: "control" }));
  byId("nobody").onclick = () => act(() => moveSpot({ role: "unassigned" }));
}
act(showUnsettled);
