// What the mouse, a pen or a finger does on a viewer.

const CLICK_PX = 4; // a click may slip this far
const WHEEL_PX = 400; // of scrolling, to zoom by a factor of e
const PINCH_PX = 100; // a touchpad's pinch comes as a wheel with Ctrl, in far smaller steps
const LINE_PX = 30; // some browsers count the wheel in lines

/** Returns a function that says whether a press is going on. */
export function followPointer(viewer, canvas) {
  let press = null;

  function hover(event) {
    canvas.style.cursor = viewer.onHover(viewer.pointAt(event), event) ?? "";
  }

  canvas.onpointerdown = (event) => {
    if (!viewer.image || press || event.button === 2) {
      return;
    }
    canvas.setPointerCapture(event.pointerId);
    const point = viewer.pointAt(event);
    const isMain = event.button === 0;
    press = { first: event, last: event, point, isMain, hasMoved: false };
    press.drag = isMain ? viewer.onDrag(point, event) : null;
  };

  canvas.onpointermove = (event) => {
    if (!press) {
      if (viewer.image) {
        hover(event);
      }
      return;
    }
    const { first, last, drag } = press;
    const distance = Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY);
    if (event.pointerId !== first.pointerId || (!press.hasMoved && distance < CLICK_PX)) {
      return;
    }
    press.hasMoved = true;
    press.last = event;
    if (drag) {
      drag.move(viewer.pointAt(event), event);
    } else {
      viewer.moveBy(event.clientX - last.clientX, event.clientY - last.clientY);
    }
  };

  canvas.onpointerup = (event) => {
    if (event.pointerId !== press?.first.pointerId) {
      return;
    }
    const { drag, hasMoved, isMain, point } = press;
    press = null;
    if (hasMoved) {
      drag?.end(viewer.pointAt(event), event);
    } else if (isMain) {
      viewer.onClick(point, event);
    }
    hover(event);
  };

  canvas.onpointercancel = () => {
    press?.drag?.cancel?.();
    press = null;
  };

  canvas.ondblclick = (event) => viewer.onDoubleClick(viewer.pointAt(event), event);

  canvas.onwheel = (event) => {
    event.preventDefault();
    const scrolled = event.deltaMode ? event.deltaY * LINE_PX : event.deltaY;
    const isPinch = event.ctrlKey && Math.abs(scrolled) < PINCH_PX / 2;
    viewer.zoom(Math.exp(-scrolled / (isPinch ? PINCH_PX : WHEEL_PX)), viewer.pointAt(event));
  };

  return () => press !== null;
}
