// The study's slides, and changing one.
import { button, byId, element, image } from "shared/dom.js";
import { say } from "../message.js";
import { propose } from "../preview.js";
import { Refusal } from "../server.js";
import { inTurn } from "../turns.js";
import { SlideFields } from "./fields.js";
import { counted } from "./words.js";

const shown = new Map(); // by slide id: {text, node}

/** A row that is as it was is left alone, and one that has changed keeps the focus. */
export function showSlides(slides, refresh) {
  const table = byId("slides");
  const focused = document.activeElement?.ariaLabel;
  const nodes = slides.map((slide) => {
    const text = JSON.stringify(slide);
    if (shown.get(slide.id)?.text !== text) {
      shown.set(slide.id, { text, node: slideRows(slide, refresh) });
    }
    return shown.get(slide.id).node;
  });
  [...table.tBodies].filter((node) => !nodes.includes(node)).forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (table.tBodies[index] !== node) {
      table.insertBefore(node, table.tBodies[index] ?? null);
    }
  });
  if (focused && document.activeElement === document.body) {
    [...table.querySelectorAll("a, button")].find((node) => node.ariaLabel === focused)?.focus();
  }
}

function slideRows(slide, refresh) {
  const picture = image("", slide.picture);
  picture.loading = "lazy";
  picture.onerror = () => (picture.style.visibility = "hidden");
  const name = element("b", "", slide.name);
  name.title = slide.path;
  const change = button("quiet", () => startChanging(slide, refresh), "Change…");
  change.ariaLabel = `Change ${slide.name}`;
  const row = element(
    "tr",
    "",
    element("td", "picture", picture),
    element("td", "name", name, element("div", "soft small", counted(slide.spots, "spot"))),
    element("td", "", slide.marker || "–", slide.chromogen === "red" && element("div", "soft small", "red")),
    element("td", "", slide.block || "–"),
    element("td", "", slide.mpp ? `${Number(slide.mpp.toPrecision(3))} µm` : "–"),
    element("td", "", mapLink(slide)),
    element("td", "", slide.grid ? pageLink("", "grid", slide, slide.grid) : "–"),
    element("td", "", scoringState(slide)),
    element("td", "last", change),
  );
  return element("tbody", "", row, remarks(slide, refresh));
}

function pageLink(className, page, slide, label) {
  const node = element("a", className, label);
  node.href = `${page}?slide=${slide.id}`;
  node.ariaLabel = `${label}: ${page} of ${slide.name}`;
  return node;
}

function mapLink(slide) {
  if (slide.map.state === "fitted") {
    return pageLink("", "map", slide, counted(slide.map.patients, "patient"));
  }
  return pageLink("chip warn", "map", slide, slide.map.state === "none" ? "No map" : "To confirm");
}

function scoringState(slide) {
  if (slide.scored === slide.spots) {
    return element("span", "chip good", "All");
  }
  if (slide.failed > 0 && slide.waiting === 0) {
    return element("span", "chip bad", `${slide.failed} failed`);
  }
  return element("span", "soft", slide.scored ? `${slide.scored} of ${slide.spots}` : "Not yet");
}

function redNotice(slide, refresh) {
  const description = { marker: slide.marker, block: slide.block, chromogen: "red" };
  const offer = () => inTurn(() => propose("slides/change", { slide: slide.id, description }, refresh));
  const words = `The stain looks like a red chromogen on ${counted(slide.red_spots, "spot")}. `;
  return element("div", "notice warn", words, button("", offer, "Score as red…"));
}

function batchNotice(slide) {
  const show = () => byId("batches").querySelector(`[data-slide="${slide.id}"] button`).focus();
  return element("div", "notice warn", `${slide.batch_warning}. `, button("", show, "Compare"));
}

function remarks(slide, refresh) {
  const warnings = [...slide.warnings];
  if (slide.missing > 0) {
    warnings.unshift(`${counted(slide.missing, "file")} not found at ${slide.path}`);
  }
  const cell = element(
    "td",
    "remarks",
    slide.red_spots > 0 && redNotice(slide, refresh),
    slide.batch_warning && batchNotice(slide),
    ...warnings.map((warning) => element("div", "notice warn", warning)),
    ...slide.failures.map((failure) => element("div", "notice bad", failure)),
  );
  cell.colSpan = 9;
  return cell.childElementCount > 0 && element("tr", "", cell);
}

function startChanging(slide, refresh) {
  const dialog = byId("changing");
  const fields = new SlideFields(slide.name);
  fields.setMarker(slide.marker);
  fields.setChromogen(slide.chromogen);
  fields.block.value = slide.block;
  fields.setUsualSize(slide.mpp);
  byId("changing-title").textContent = slide.name;
  byId("changing-path").textContent = slide.path;
  byId("changing-fields").replaceChildren(
    element("label", "field", "Marker", fields.marker),
    element("label", "field", "Chromogen", fields.chromogen),
    element("label", "field", "Block", fields.block),
    element("label", "field", "Pixel size, or the spots' diameter", fields.scale),
  );
  const afterwards = () => {
    dialog.close();
    return refresh();
  };
  byId("changing-form").onsubmit = (event) => {
    event.preventDefault();
    inTurn(() => {
      if (fields.unfilled().length > 0) {
        throw new Refusal("Give a marker and a size");
      }
      say("Reading…", { stays: true });
      return propose("slides/change", { slide: slide.id, description: fields.description() }, afterwards);
    });
  };
  byId("remove").onclick = () => inTurn(() => propose("slides/remove", { slide: slide.id }, afterwards));
  dialog.showModal();
  say("");
}
