// The eight orientations. Each mirrors the map or not, and then turns it clockwise.

/** `label` is such as "mirror-turn90:1". */
function parts(label) {
  return { isMirrored: label.startsWith("mirror"), degrees: Number(/turn(\d+)/.exec(label)?.[1] ?? 0) };
}

function named(isMirrored, degrees) {
  const steps = [isMirrored && "mirror", degrees % 360 && `turn${degrees % 360}`];
  return steps.filter(Boolean).join("-") || "same";
}

export function orientationOf(label) {
  return label.split(":")[0];
}

/** Return the orientation after a further quarter turn. */
export function turned(label) {
  const { isMirrored, degrees } = parts(label);
  return named(isMirrored, degrees + 90);
}

/** Return the orientation after left and right are swapped as they are seen on the slide. */
export function mirrored(label) {
  const { isMirrored, degrees } = parts(label);
  return named(!isMirrored, 360 - degrees);
}

/** Return the matrix that makes a section which lies as `from` lie as `to`. */
export function matrixBetween(from, to) {
  return matrixOf(to).multiply(matrixOf(from).inverse());
}

function matrixOf(label) {
  const { isMirrored, degrees } = parts(label);
  return new DOMMatrix().rotate(degrees).scale(isMirrored ? -1 : 1, 1);
}
