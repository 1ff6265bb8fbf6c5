// Forms whose work may take a while, or be refused with a remedy.
import { byId, element } from "shared/dom.js";
import { Refusal } from "../server.js";

/**
 * Let a form do its `work` when it is submitted, and say `meanwhile`. The work gets the form's
 * values by name, and may return lines to show.
 */
export function onSubmit(form, meanwhile, work) {
  const line = [...form.querySelectorAll(".outcome")].at(-1);
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(form, line, meanwhile, () => work(valuesOf(form)));
  };
}

/** Do one piece of a form's work at a time. A refusal is shown on `line`. */
export async function attempt(form, line, meanwhile, work) {
  if (form.ariaBusy === "true") {
    return;
  }
  form.ariaBusy = "true";
  for (const marked of form.querySelectorAll(".remedy, .error")) {
    marked.classList.remove("remedy", "error");
  }
  for (const outcome of form.querySelectorAll(".outcome")) {
    outcome.textContent = outcome === line ? meanwhile : "";
  }
  try {
    const lines = (await work()) ?? [];
    line.replaceChildren(...lines.map((text) => element("div", "", text)));
  } catch (error) {
    line.textContent = error.message;
    line.classList.add("error");
    if (!(error instanceof Refusal)) {
      throw error;
    }
    pointOut(form, error.options);
    line.scrollIntoView({ block: "nearest" });
  } finally {
    form.ariaBusy = "false";
  }
}

/** Show and mark the fields that a refusal names as its remedy. */
function pointOut(form, options) {
  const fields = [...form.querySelectorAll("[data-option]")];
  const remedies = fields.filter((field) => options.includes(field.dataset.option));
  for (const field of remedies) {
    field.hidden = false;
    field.classList.add("remedy");
  }
  remedies[0]?.querySelector("input, select")?.focus();
}

/** A checkbox gives true or false. One without a name is its form's own business. */
function valuesOf(form) {
  const values = {};
  for (const field of [...form.elements].filter((candidate) => candidate.name)) {
    values[field.name] = field.type === "checkbox" ? field.checked : field.value;
  }
  return values;
}

/** Show the opening of the report that a form has made. Opening it is then what to do next. */
export function showWritten(form, { answer, notes }) {
  byId("written-when").textContent = "The report is ready";
  byId("answer").replaceChildren(...answer.map((sentence) => element("p", "", sentence)));
  byId("notes").replaceChildren(...notes.map((note) => element("div", "", note)));
  byId("notes").parentElement.hidden = notes.length === 0;
  byId("written").hidden = false;
  const submit = form.querySelector(".submit button");
  const setPrimary = (isWritten) => {
    byId("open-report").classList.toggle("primary", isWritten);
    submit.classList.toggle("primary", !isWritten);
  };
  setPrimary(true);
  form.addEventListener("input", () => setPrimary(false), { once: true });
  byId("open-report").focus();
  byId("written").scrollIntoView({ block: "nearest" });
}

export function fileName(path) {
  return path.split(/[\\/]/).at(-1);
}

export function download(address, name = "") {
  const link = element("a", "");
  link.href = address;
  link.download = name;
  link.click();
}
