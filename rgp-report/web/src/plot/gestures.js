// Moving about a plot by pointer, wheel and keyboard.

import { RULER_HEIGHT } from "#plot/backdrop";

/** @import { Plot } from "#plot/plot" */

/** A press that moves less than this many pixels is a click. */
const CLICK_SLACK = 3;
/** A wheel that scrolled the page this many milliseconds ago goes on scrolling it. */
const SCROLL_LATCH = 300;

/** @param {Plot} plot */
export function listen(plot) {
  listenToPointer(plot);
  listenToWheel(plot);
  listenToKeys(plot);
}

/** @param {Plot} plot */
function listenToPointer(plot) {
  const { stage, view, subject, marker } = plot;
  /** @type {{x: number, last: number, isRange: boolean, zooms: boolean, hasMoved: boolean} | null} */
  let drag = null;
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const { offsetX: x, offsetY: y } = event;
    const zooms = !event.shiftKey || !subject.selectRange;
    drag = { x, last: x, isRange: event.shiftKey || y < RULER_HEIGHT, zooms, hasMoved: false };
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    const x = event.offsetX;
    if (!drag) return plot.hover(event);
    drag.hasMoved ||= Math.abs(x - drag.x) > CLICK_SLACK;
    if (!drag.hasMoved) return;
    plot.hover(null);
    if (drag.isRange) {
      marker.hidden = false;
      Object.assign(marker.style, { left: `${Math.min(x, drag.x)}px`, width: `${Math.abs(x - drag.x)}px` });
    } else view.pan((drag.last - x) / plot.width);
    drag.last = x;
  });
  stage.addEventListener("pointerup", (event) => {
    if (drag?.hasMoved === false) (plot.hit(event)?.select ?? subject.clear)();
    else if (drag?.isRange) {
      const [left, right] = [drag.x, drag.last].sort((a, b) => a - b);
      subject.selectRange?.([plot.timeAt(left), plot.timeAt(right)]);
      if (drag.zooms) view.show(view.at(left / plot.width), view.at(right / plot.width));
    }
  });
  stage.addEventListener("lostpointercapture", () => {
    drag = null;
    plot.hover(null);
  });
  stage.addEventListener("pointerleave", () => plot.hover(null));
  stage.addEventListener("dblclick", () => subject.zoomToSelection());
  stage.addEventListener("blur", () => plot.hover(null));
}

/** @param {Plot} plot */
function listenToWheel(plot) {
  const { stage, view } = plot;
  let scrolledAt = -Infinity;
  addEventListener("scroll", (event) => {
    scrolledAt = event.timeStamp;
  });
  /** @param {WheelEvent} event */
  const turn = (event) => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const isForPage = event.timeStamp - scrolledAt < SCROLL_LATCH || (view.isWhole && event.deltaY > 0);
    if (isForPage && !isSideways && !event.ctrlKey) return;
    event.preventDefault();
    plot.hover(null);
    if (isSideways) view.pan(((event.deltaX || event.deltaY) * pixels) / plot.width);
    else view.zoom(2 ** ((-event.deltaY * pixels) / 200), event.offsetX / plot.width);
  };
  stage.addEventListener("wheel", turn, { passive: false });
}

/** @param {Plot} plot */
function listenToKeys(plot) {
  const { stage, view, subject } = plot;
  const leave = () => {
    plot.hover(null);
    subject.clear();
  };
  /** @type {[string[], () => void][]} */
  const actions = [
    [["arrowleft", "a"], () => view.pan(-0.1)],
    [["arrowright", "d"], () => view.pan(0.1)],
    [["+", "=", "w"], () => view.zoom(1.5)],
    [["-", "s"], () => view.zoom(1 / 1.5)],
    [["0", "home"], () => view.fit()],
    [["[", ","], () => subject.step(-1)],
    [["]", "."], () => subject.step(1)],
    [["f", "enter"], () => subject.zoomToSelection()],
    [["r"], () => subject.selectRange?.([plot.timeAt(0), plot.timeAt(plot.width)])],
    [["i"], () => plot.toggleReadout()],
    [["escape"], leave],
  ];
  stage.addEventListener("keydown", (event) => {
    const action = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action[1]();
  });
}
