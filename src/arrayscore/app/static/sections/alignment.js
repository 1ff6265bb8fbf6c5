// How one section lies on another, as the server sends it: {matrix, bends, suppleness}.

/** A section as it lies on itself. */
export const UNMOVED = { matrix: [[1, 0, 0], [0, 1, 0]], bends: [], suppleness: 1 };

/** Return where a point of the first section lies on the other. */
export function carry({ matrix, bends, suppleness }, [x, y]) {
  const point = matrix.map((row) => row[0] * x + row[1] * y + row[2]);
  for (const [patchX, patchY, right, down] of bends) {
    const nearness = Math.exp(-((x - patchX) ** 2 + (y - patchY) ** 2) / (2 * suppleness ** 2));
    point[0] += nearness * right;
    point[1] += nearness * down;
  }
  return point;
}

/** Return how many of the other section's pixels span one of the first's. */
export function magnification({ matrix: [[a, b], [c, d]] }) {
  return Math.sqrt(Math.abs(a * d - b * c));
}

/** Return the CSS transform that turns and mirrors the other section back. It stretches nothing. */
export function turnBack({ matrix: [[a, b], [c, d]] }) {
  const flip = Math.sign(a * d - b * c);
  const angle = Math.atan2(c - flip * b, a + flip * d);
  return `scaleY(${flip}) rotate(${-angle}rad)`;
}
