// The part of the axis that is on screen. The two frames of a comparison share one.

/** Nanoseconds or cycles across the screen at the closest zoom. */
const NARROWEST = 20;
const MARGIN = 0.008;

export class View extends EventTarget {
  from = 0;
  to = 1;
  length = 1;

  /** Takes an axis of another length, and shows these positions of it. @type {(length: number, from: number, to: number) => void} */
  rescale(length, from, to) {
    this.length = Math.max(length, NARROWEST);
    this.show(from, to);
  }

  /** Shows the whole of an axis. */
  fit(length = this.length) {
    this.rescale(length, -Infinity, Infinity);
  }

  get isWhole() {
    return this.from <= 0 && this.to >= this.length;
  }

  /** Shows these positions, or the nearest that it can. @type {(from: number, to: number) => void} */
  show(from, to) {
    const [least, most] = [-MARGIN * this.length, (1 + MARGIN) * this.length];
    const width = Math.min(Math.max(to - from, NARROWEST), most - least);
    const centred = Number.isFinite(to - from) ? (from + to - width) / 2 : least;
    this.from = Math.max(least, Math.min(centred, most - width));
    this.to = this.from + width;
    this.dispatchEvent(new Event("change"));
  }

  /** The position at a share of the way across. @param {number} share */
  at(share) {
    return this.from + share * (this.to - this.from);
  }

  /** Magnifies by `factor`, around the point at a share of the way across. @param {number} factor */
  zoom(factor, share = 0.5) {
    const width = Math.max((this.to - this.from) / factor, NARROWEST);
    this.show(this.at(share) - share * width, this.at(share) + (1 - share) * width);
  }

  /** Moves by a share of the screen. @param {number} share */
  pan(share) {
    this.show(this.at(share), this.at(1 + share));
  }

  /** Fills half the screen with these positions. @type {(from: number, to: number) => void} */
  frame(from, to) {
    const margin = to > from ? (to - from) / 2 : this.length / 400;
    this.show(from - margin, to + margin);
  }

  /** Moves only as far as it must for these positions to be made out. @type {(from: number, to: number) => void} */
  reveal(from, to) {
    const width = this.to - this.from;
    if (to - from > width || (to > from && to - from < width / 200)) this.frame(from, to);
    else if (from < this.from || to > this.to) this.show((from + to - width) / 2, (from + to + width) / 2);
  }
}
