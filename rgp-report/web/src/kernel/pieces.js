// The waves of one SIMD as `src/page/pieces.rs` describes them: each a run of pieces of one state.

/** @import { Span } from "#plot/axis" */

/**
 * @typedef {object} WaveData
 * @property {number} wave
 * @property {string} stage
 * @property {number} slot
 * @property {number} start
 * @property {number[]} lengths
 * @property {number[]} states Indices into the SIMD's list.
 * @property {number[]} [instructions] Likewise. A redacted page has none.
 */

/**
 * @typedef {object} SimdData
 * @property {number} event
 * @property {string} place
 * @property {number} lastCycles When its last wave ended, which can be after the last piece.
 * @property {[state: string, on: string | null][]} states
 * @property {[stage: string, name: string | null, offset: number][]} instructions
 * @property {WaveData[]} waves
 */

/** Piece `i` lasts from edge `i` to edge `i + 1`. @typedef {WaveData & {edges: Float64Array}} Wave */
/** @typedef {{wave: Wave, index: number}} Piece */

/** Times count from the start of the first wave. */
export class Simd {
  /** @param {SimdData} data */
  constructor(data) {
    const origin = data.waves.reduce((least, { start }) => Math.min(least, start), Infinity);
    this.place = data.place;
    this.states = data.states;
    this.instructions = data.instructions;
    /** In order of their starts. @type {Wave[]} */
    this.waves = data.waves
      .toSorted((a, b) => a.start - b.start)
      .map((wave) => ({ ...wave, edges: edgesOf(wave, origin) }));
    /** When the last wave truly ended. */
    this.wholeLength = data.lastCycles - origin;
    const end = this.waves.reduce((most, { edges }) => Math.max(most, edges[edges.length - 1]), 0);
    this.isCut = end < this.wholeLength;
    // After the start of the last piece that was kept, some slots would look empty and were not.
    this.length = this.isCut ? this.waves.reduce((most, { edges }) => Math.max(most, edges[edges.length - 2]), 1) : end;
  }

  /** The waves of each slot. @returns {[number, Wave[]][]} */
  slots() {
    const slots = [...new Set(this.waves.map(({ slot }) => slot))].sort((a, b) => a - b);
    return slots.map((slot) => [slot, this.waves.filter((wave) => wave.slot === slot)]);
  }

  /** The piece that many further on, through the waves in order; or null. @type {(piece: Piece, by: number) => Piece | null} */
  after({ wave, index }, by) {
    if (index + by >= 0 && index + by < wave.lengths.length) return { wave, index: index + by };
    const other = this.waves[this.waves.indexOf(wave) + by];
    return other ? { wave: other, index: by > 0 ? 0 : other.lengths.length - 1 } : null;
  }

  /** How often an instruction ran, and its longest piece. @type {(instruction: number) => {count: number, longest: Piece | null}} */
  find(instruction) {
    let count = 0;
    /** @type {Piece | null} */
    let longest = null;
    for (const wave of this.waves) {
      const { instructions = [], lengths } = wave;
      for (let index = 0; index < instructions.length; index++) {
        if (instructions[index] !== instruction) continue;
        if (instructions[index - 1] !== instruction) count++;
        if (!longest || lengths[index] > longest.wave.lengths[longest.index]) longest = { wave, index };
      }
    }
    return { count, longest };
  }
}

/** @type {(piece: Piece) => Span} */
export function spanOf({ wave, index }) {
  return [wave.edges[index], wave.edges[index + 1]];
}

/** @type {(wave: WaveData, origin: number) => Float64Array} */
function edgesOf({ start, lengths }, origin) {
  const edges = new Float64Array(lengths.length + 1);
  edges[0] = start - origin;
  for (let index = 0; index < lengths.length; index++) edges[index + 1] = edges[index] + lengths[index];
  return edges;
}
