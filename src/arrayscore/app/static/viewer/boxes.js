// A box is [x, y, width, height], and a point is [x, y].

/** Return what two boxes share, or null. */
export function overlap(first, second) {
  const left = Math.max(first[0], second[0]);
  const top = Math.max(first[1], second[1]);
  const right = Math.min(first[0] + first[2], second[0] + second[2]);
  const bottom = Math.min(first[1] + first[3], second[1] + second[3]);
  return right > left && bottom > top ? [left, top, right - left, bottom - top] : null;
}

export function holds([left, top, width, height], [x, y]) {
  return x >= left && y >= top && x <= left + width && y <= top + height;
}

export function covers(outer, [x, y, width, height]) {
  return holds(outer, [x, y]) && holds(outer, [x + width, y + height]);
}

export function centreOf([x, y, width, height]) {
  return [x + width / 2, y + height / 2];
}

/** Add a closed outline to a canvas's path. */
export function traceRing(context, ring) {
  context.moveTo(...ring[0]);
  for (const point of ring.slice(1)) {
    context.lineTo(...point);
  }
  context.closePath();
}
