// Moving about the time line by pointer, wheel and keyboard.

import { RULER_HEIGHT } from "#backdrop";

/** @import { Timeline } from "#timeline" */

/** A press that moves less than this many pixels is a click. */
const CLICK_SLACK = 3;
/** A wheel that scrolled the page this many milliseconds ago goes on scrolling it. */
const SCROLL_LATCH = 300;

export const HELP =
  "Scroll to zoom, drag to pan, drag along the ruler to zoom to a range. Keys: ← → pan, + − zoom, 0 all, [ ] previous and next event, F zoom to the selection, Esc clear it.";

/** @param {Timeline} timeline */
export function listen(timeline) {
  listenToPointer(timeline);
  listenToWheel(timeline);
  listenToKeys(timeline);
}

/** @param {Timeline} timeline */
function listenToPointer(timeline) {
  const { stage, view, frame, marker } = timeline;
  /** @type {{x: number, last: number, isRange: boolean, hasMoved: boolean} | null} */
  let drag = null;
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const { offsetX: x, offsetY: y } = event;
    drag = { x, last: x, isRange: event.shiftKey || y < RULER_HEIGHT, hasMoved: false };
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    const x = event.offsetX;
    if (!drag) return timeline.hover(event);
    drag.hasMoved ||= Math.abs(x - drag.x) > CLICK_SLACK;
    if (!drag.hasMoved) return;
    timeline.hover(null);
    if (drag.isRange) {
      marker.hidden = false;
      Object.assign(marker.style, { left: `${Math.min(x, drag.x)}px`, width: `${Math.abs(x - drag.x)}px` });
    } else view.pan((drag.last - x) / timeline.width);
    drag.last = x;
  });
  stage.addEventListener("pointerup", (event) => {
    if (drag?.hasMoved === false) frame.select(timeline.hit(event)?.thing ?? null);
    else if (drag?.isRange) {
      const [from, to] = [drag.x, drag.last].map((x) => view.at(x / timeline.width));
      view.show(Math.min(from, to), Math.max(from, to));
    }
  });
  stage.addEventListener("lostpointercapture", () => {
    drag = null;
    timeline.hover(null);
  });
  stage.addEventListener("pointerleave", () => timeline.hover(null));
  stage.addEventListener("dblclick", () => (frame.selected ? timeline.follow("zoom") : view.fit()));
}

/** @param {Timeline} timeline */
function listenToWheel(timeline) {
  const { stage, view } = timeline;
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
    timeline.hover(null);
    if (isSideways) view.pan(((event.deltaX || event.deltaY) * pixels) / timeline.width);
    else view.zoom(2 ** ((-event.deltaY * pixels) / 200), event.offsetX / timeline.width);
  };
  stage.addEventListener("wheel", turn, { passive: false });
}

/** @param {Timeline} timeline */
function listenToKeys(timeline) {
  const { stage, view, frame } = timeline;
  /** @param {number} by */
  const step = (by) => {
    const [current] = frame.selectedEvents;
    const row = current === undefined ? 0 : current + by;
    if (row >= 0 && row < frame.tables.events.length) frame.select({ table: "events", row }, "reveal");
  };
  /** @type {[string[], () => void][]} */
  const actions = [
    [["arrowleft", "a"], () => view.pan(-0.1)],
    [["arrowright", "d"], () => view.pan(0.1)],
    [["+", "=", "w"], () => view.zoom(1.5)],
    [["-", "s"], () => view.zoom(1 / 1.5)],
    [["0", "home"], () => view.fit()],
    [["[", ","], () => step(-1)],
    [["]", "."], () => step(1)],
    [["f", "enter"], () => timeline.follow("zoom")],
    [["escape"], () => frame.select(null)],
  ];
  stage.addEventListener("keydown", (event) => {
    const action = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action[1]();
  });
}
