// Numbers and lists as they are read.

export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Join the parts that exist with dots. */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** Return "1 patient" or "2 patients". */
export function counted(count, noun) {
  return count === 1 ? `1 ${noun}` : `${count} ${noun}s`;
}

/** 0.97% must not read as 1.0% beside "negative", nor 5.04% as 5.0% beside "indeterminate". */
export function percent(value, cuts = []) {
  const hidesItsSide = (text) => Number(text) !== value && [0, ...cuts].includes(Number(text));
  const texts = [1, 2].map((decimals) => value.toFixed(decimals));
  return texts.find((text) => !hidesItsSide(text)) ?? value.toFixed(3);
}
