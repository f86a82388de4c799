// The waves of one SIMD over time, tied to the listing.

import * as address from "#address";
import { div, element } from "#dom";
import * as format from "#format";
import { Lane } from "#kernel/lane";
import { Simd, spanOf } from "#kernel/pieces";
import { stateName, statePaint } from "#kernel/states";
import { Axis } from "#plot/axis";
import { Plot, zoomButtons } from "#plot/plot";
import { View } from "#plot/view";
import { remark } from "#widgets";

/** @import { LaneHost } from "#kernel/lane" */
/** @import { Listing } from "#kernel/listing" */
/** @import { Piece, SimdData } from "#kernel/pieces" */
/** @import { Hit } from "#plot/plot" */

/** In pixels: of all lanes, and of one. */
const USUAL_HEIGHT = 180;
const MIN_LANE_HEIGHT = 24;
const MAX_LANE_HEIGHT = 60;
const HELP =
  "Scroll to zoom, drag to pan, click a piece to choose its instruction. From afar, a pixel stacks the states by their time. Keys: ← → pan, + − zoom, 0 all, [ ] previous and next piece, F zoom to the choice, I read the middle, Esc clear.";

/** @implements {LaneHost} */
export class Waves {
  marked = -1;
  /** @type {Piece | null} */
  piece = null;
  view = new View();
  #status = element("output", { class: "choice" });

  /** @param {SimdData} data @param {string} stage The one that the listing shows. @param {Listing} listing */
  constructor(data, stage, listing) {
    const simd = new Simd(data);
    this.simd = simd;
    this.listing = listing;
    const slots = simd.slots();
    this.laneHeight = Math.round(Math.min(Math.max(USUAL_HEIGHT / slots.length, MIN_LANE_HEIGHT), MAX_LANE_HEIGHT));
    /** For each of the SIMD's instructions, its row in the listing. */
    this.rows = simd.instructions.map(([own, name, offset]) => (own === stage ? listing.rowAt(name, offset) : null));
    this.paints = simd.states.map(([state, on]) => statePaint(state, on));
    this.stackOrder = [...this.paints.keys()].sort((a, b) =>
      stackRank(this.paints[a]).localeCompare(stackRank(this.paints[b])),
    );

    const subject = {
      shaded: () => null,
      clear: () => this.#select(null),
      step: (/** @type {number} */ by) => this.#step(by),
      zoomToSelection: () => this.#zoomToChoice(),
    };
    const axis = new Axis([0, simd.length], []);
    this.plot = new Plot({ label: "Waves", help: HELP, unit: "cycles", axis, view: this.view, subject });
    this.plot.setRows(slots.map(([slot, waves]) => ({ name: `slot ${slot}`, track: new Lane(waves, this) })));
    this.view.fit(simd.length);
    this.view.addEventListener("change", address.changed);
    this.element = div(
      "waves",
      div("toolbar", this.#status, zoomButtons(this.view)),
      this.plot.element,
      simd.isCut && remark(this.#whatIsLeftOut()),
      div("help", HELP),
    );
    listing.addEventListener("choose", () => this.followListing());
    listing.addEventListener("open", () => {
      this.#zoomToChoice();
      this.element.scrollIntoView({ block: "nearest" });
      this.plot.stage.focus({ preventScroll: true });
    });
    this.followListing();
  }

  /** Marks the listing's instruction in the waves. */
  followListing() {
    const { chosen } = this.listing;
    this.piece = null;
    this.marked = chosen === null ? -1 : this.rows.indexOf(chosen);
    const runs = format.counted(this.marked < 0 ? 0 : this.simd.find(this.marked).count, "execution");
    const waves = `${format.counted(this.simd.waves.length, "wave")} on ${this.simd.place}`;
    this.#status.value = chosen === null ? waves : `${this.listing.describe(chosen)}: ${runs} marked`;
    this.plot.redraw();
  }

  /** @param {Piece} piece */
  labelOf(piece) {
    const row = this.#rowOf(piece);
    return row === null ? this.#stateOf(piece) : (this.listing.table.text("text", row) ?? "");
  }

  /** @type {(piece: Piece) => Hit} */
  hitOf(piece) {
    const [start, end] = spanOf(piece);
    const row = this.#rowOf(piece);
    const state = `Slot ${piece.wave.slot}: ${this.#stateOf(piece)}`;
    return {
      title: row === null ? state : `${state} at ${this.listing.describe(row)}`,
      facts: [
        ["Wave", `${piece.wave.wave} (${piece.wave.stage})`],
        ["Start", format.number(start)],
        ["Duration", format.durationIn("cycles", end - start)],
      ],
      select: () => this.#select(piece),
    };
  }

  /** @param {Piece} piece */
  #rowOf({ wave, index }) {
    return this.rows[wave.instructions?.[index] ?? -1] ?? null;
  }

  /** @param {Piece} piece */
  #stateOf({ wave, index }) {
    return stateName(...this.simd.states[wave.states[index]]);
  }

  /** @param {Piece | null} piece */
  #select(piece) {
    this.listing.mark(piece && this.#rowOf(piece));
    this.followListing();
    this.piece = piece;
    if (piece) {
      const { title, facts } = this.hitOf(piece);
      this.#status.value = format.dotted(title, ...facts.map(([name, value]) => `${name.toLowerCase()} ${value}`));
    }
    address.changed();
  }

  /** The selected piece, or else the longest of the chosen instruction. */
  #choice() {
    return this.piece ?? (this.marked < 0 ? null : this.simd.find(this.marked).longest);
  }

  /** @param {number} by */
  #step(by) {
    const next = this.piece
      ? this.simd.after(this.piece, by)
      : (this.#choice() ?? { wave: this.simd.waves[0], index: 0 });
    if (!next) return;
    this.#select(next);
    this.view.reveal(...spanOf(next));
  }

  #zoomToChoice() {
    const piece = this.#choice();
    if (!piece) return this.view.fit();
    this.#select(piece);
    this.view.frame(...spanOf(piece));
  }

  #whatIsLeftOut() {
    const { length, wholeLength } = this.simd;
    const shown = `the first ${format.number(length)} of this SIMD's ${format.durationIn("cycles", wholeLength)}`;
    return `to stay small, the page has only ${shown}. The verdict, the states and the listing count all`;
  }
}

/** Issuing lies at the bottom, so that its height reads as the work done. @param {string} paint */
function stackRank(paint) {
  return `${paint.startsWith("state-issue") ? 0 : 1} ${paint}`;
}
