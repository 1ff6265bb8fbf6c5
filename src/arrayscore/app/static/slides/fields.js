// The fields that describe a slide: its marker, its chromogen, its block and its scale.
import { byId, element } from "shared/dom.js";
import { Refusal } from "../server.js";

const ANOTHER = "another marker"; // no marker's name has this form
const markers = new Map(); // by label; a new one says where it stains, and which cells count

export function knowMarkers(labels) {
  for (const label of labels) {
    if (label && !markers.has(label)) {
      markers.set(label, {});
    }
  }
}

/** Read a number with either decimal mark. An empty field gives null. */
export function numberIn(input) {
  const text = input.value.trim();
  const number = Number(text.replace(",", "."));
  if (text && !(number > 0 && Number.isFinite(number))) {
    throw new Refusal(`“${text}” is not a number over 0; type only the number`);
  }
  return text ? number : null;
}

export class SlideFields {
  /** `subject` names the slide for a screen reader. `onChange` gets the name of the field. */
  constructor(subject, onChange = () => {}) {
    this.marker = labelled(element("select", "marker"), `Marker of ${subject}`);
    this.chromogen = labelled(element("select", ""), `Chromogen of ${subject}`);
    this.chromogen.append(new Option("DAB (brown)", "dab"), new Option("Red", "red"));
    this.chromogen.onchange = () => {
      this.namesChromogen = true;
      onChange("chromogen");
    };
    this.namesChromogen = false; // until it does, a slide that the study knows keeps its own
    this.block = labelled(element("input", "block"), `Block of ${subject}`);
    this.size = labelled(element("input", ""), `Scale of ${subject}`);
    this.unit = labelled(element("select", ""), `Unit of ${subject}`);
    this.scale = element("span", "scale", this.size, this.unit);
    this.usualSize = ""; // what holds if nothing else is said
    this.block.maxLength = 100;
    this.size.inputMode = "decimal";
    this.unit.append(new Option("µm a pixel", "mpp"), new Option("mm a spot", "spot_diameter"));
    this.unit.title = "If the pixel size is not known, it is worked out from the spots' diameter";
    this.setMarker("");
    this.marker.onchange = async () => {
      if (this.marker.value === ANOTHER) {
        this.setMarker((await askForMarker()) ?? this.lastMarker);
      }
      this.lastMarker = this.marker.value;
      onChange("marker");
    };
    this.marker.onfocus = () => this.setMarker(this.lastMarker); // another row may have added one
    this.block.oninput = () => onChange("block");
    this.size.oninput = () => onChange("scale");
    this.unit.onchange = () => {
      if (this.size.value === this.usualSize || !this.size.value) {
        this.size.value = this.unit.value === "mpp" ? this.usualSize : "";
      }
      onChange("scale");
    };
  }

  setMarker(label) {
    if (this.marker.length !== markers.size + 2) {
      const options = [...markers.keys()].map((name) => new Option(name));
      this.marker.replaceChildren(new Option("Choose…", ""), ...options, new Option("Another…", ANOTHER));
    }
    this.marker.value = label;
    this.lastMarker = label;
  }

  setChromogen(chromogen) {
    this.chromogen.value = chromogen ?? "dab";
    this.namesChromogen = Boolean(chromogen);
  }

  /** Show the pixel size that the file records, or that the study has. */
  setUsualSize(mpp) {
    this.usualSize = mpp ? String(Number(mpp.toPrecision(4))) : "";
    if (!this.size.value) {
      this.size.value = this.usualSize;
      this.unit.value = "mpp";
    }
  }

  copy(name, other) {
    if (name === "marker") {
      this.setMarker(other.marker.value);
    } else if (name === "chromogen") {
      this.setChromogen(other.namesChromogen ? other.chromogen.value : null);
    } else if (name === "block") {
      this.block.value = other.block.value;
    } else {
      this.size.value = other.size.value || this.usualSize;
      this.unit.value = other.size.value ? other.unit.value : "mpp";
    }
  }

  /** The fields that must still be filled in. */
  unfilled() {
    return [this.marker, this.size].filter((field) => !field.value.trim());
  }

  description() {
    const label = this.marker.value;
    const description = { marker: label, ...markers.get(label), block: this.block.value };
    if (this.namesChromogen) {
      description.chromogen = this.chromogen.value;
    }
    if (this.unit.value !== "mpp" || this.size.value !== this.usualSize) {
      description[this.unit.value] = numberIn(this.size);
    }
    return description;
  }
}

function labelled(field, label) {
  field.ariaLabel = label;
  field.autocomplete = "off";
  return field;
}

/** Resolve to a new marker's label, or to null. */
function askForMarker() {
  const dialog = byId("new-marker");
  let label = null;
  byId("new-marker-form").reset();
  byId("new-marker-form").onsubmit = (event) => {
    event.preventDefault();
    label = byId("new-name").value.trim() || null;
    if (label) {
      markers.set(label, { stain: byId("new-stain").value, cells: byId("new-cells").value });
    }
    dialog.close();
  };
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(label)));
}
