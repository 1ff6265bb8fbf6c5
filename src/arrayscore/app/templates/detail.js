// A specimen is too large to fetch whole, so the part in view is fetched once the view rests.
let detailTimer = null;

new MutationObserver(() => {
  clearTimeout(detailTimer);
  detailTimer = setTimeout(showDetail, 200);
}).observe(byId("canvas"), { attributeFilter: ["style"] });

function showDetail() {
  const { spot } = desk;
  if (!spot?.picture || Math.max(...spot.size_um) < 2000 || view.width < 3000 || byId("canvas").querySelector(".full")) return;
  const [width, height] = spot.size_um.map((um) => um / spot.mpp);
  const scale = width / view.width;
  const [x, y, side] = [-view.x, -view.y, Math.max(stage.clientWidth, stage.clientHeight)].map((at) => Math.round(at * scale));
  const image = Object.assign(new Image(), { src: `spots/${spot.id}/detail.jpg?x=${x}&y=${y}&side=${side}`, className: "detail" });
  image.style.cssText = `left: ${100 * x / width}%; top: ${100 * y / height}%; width: ${100 * side / width}%; height: ${100 * side / height}%`;
  image.decode().then(() => {
    if (desk.spot?.id !== spot.id) return;
    byId("canvas").querySelector(".detail")?.remove();
    byId("canvas").firstChild.after(image);
  }, () => {});
}
