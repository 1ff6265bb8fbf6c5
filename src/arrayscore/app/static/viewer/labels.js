// Text on a layer, at one size on the screen whatever the zoom.

/** Write a text that is centred on a point of the image. `size` is in the screen's pixels. */
export function drawLabel(context, view, text, [x, y], { size = 12, colour = "#10161e" } = {}) {
  context.save();
  context.translate(x, y);
  context.scale(view.pixel, view.pixel);
  context.font = `600 ${size}px system-ui, "Segoe UI", Inter, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  context.lineWidth = size / 4;
  context.strokeStyle = "#fff";
  context.strokeText(text, 0, 0);
  context.fillStyle = colour;
  context.fillText(text, 0, 0);
  context.restore();
}
