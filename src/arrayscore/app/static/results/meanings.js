// The values of a clinical sheet's columns, and what the user says that they mean.
import { element } from "shared/dom.js";

const BLANK = "blank"; // an empty cell
const NO_OTHER_CODES = "none";
const OF_EVENTS = { event: "Event", censored: "No event", unknown: "Unknown" };
const OF_DOUBTS = { value: "A true value", unknown: "Unknown" };

/** Return a line on which each of the event column's values gets its meaning. */
export function eventLine(column) {
  const choices = column.values.map((value) => {
    if (value.is_unknown) {
      return said(value, "unknown");
    }
    const plain = value.is_event === null ? "" : value.is_event ? "event" : "censored";
    return menu(column, value, OF_EVENTS, plain);
  });
  return line(column, choices);
}

/** Return a line on which any of a column's values can be called unknown. Doubts must be answered. */
export function valueLine(column, { isTrait }) {
  const choices = column.values.map((value) => {
    if (value.is_unknown || value.text === BLANK) {
      return said(value, "unknown");
    }
    return menu(column, value, OF_DOUBTS, value.is_in_doubt ? "" : "value");
  });
  if (isTrait && column.has_numbers) {
    const box = element("input", "as-groups");
    box.type = "checkbox";
    const label = element("label", "", box, " Its numbers name groups");
    label.dataset.option = "groups";
    choices.push(label);
  }
  const shown = line(column, choices);
  if (isTrait) {
    const name = element("input", "name");
    name.placeholder = "Name in the paper";
    name.ariaLabel = `${column.heading}: its name in the paper`;
    shown.firstChild.append(name);
  }
  return shown;
}

/** Return what was said on some lines, as the server takes it. */
export function meaningsOn(lines) {
  const told = { event_values: [], censored_values: [], unknown: {}, groups: [], labels: {} };
  for (const shown of lines) {
    const { heading } = shown.dataset;
    const meaning = (name) => {
      const menus = [...shown.querySelectorAll("select")].filter((select) => select.value === name);
      return menus.map((select) => select.dataset.text);
    };
    told.event_values.push(...meaning("event"));
    told.censored_values.push(...meaning("censored"));
    told.unknown[heading] = [...meaning("unknown"), NO_OTHER_CODES];
    const name = shown.querySelector(".name")?.value.trim();
    if (name) {
      told.labels[heading] = name;
    }
    if (shown.querySelector(".as-groups:checked")) {
      told.groups.push(heading);
    }
  }
  return told;
}

function line(column, choices) {
  const title = element("div", "", element("b", "", column.heading));
  if (column.values_not_shown) {
    title.append(element("div", "soft small", `${column.values_not_shown} more values`));
  }
  const shown = element("div", "meanings", title, element("div", "row", ...choices));
  shown.dataset.heading = column.heading;
  return shown;
}

function menu(column, value, meanings, chosen) {
  const options = Object.entries(meanings).map(([name, words]) => new Option(words, name));
  const select = element("select", "", ...(chosen ? [] : [new Option("Choose…", "")]), ...options);
  select.value = chosen;
  select.required = true;
  select.dataset.text = value.text;
  select.ariaLabel = `${column.heading}: ${shownText(value)}`;
  return element("label", "value", ...named(value), select);
}

function said(value, words) {
  return element("span", "value", ...named(value), element("span", "soft", words));
}

function named(value) {
  return [element("span", "text", shownText(value)), element("span", "soft", `×${value.count}`)];
}

function shownText(value) {
  return value.text === BLANK ? "(empty)" : value.text;
}
