// What a search means.

const HASHES = /0x[\da-f]+/g;
const PART_OF_A_HASH = /0x|^[\da-f]{8,}$/;
/** A phrase in quotes, which the end of the query closes too, or a word. */
const TERMS = /["“„]([^"“”]*)["“”]?|[^\s"“”„]+/g;

/**
 * The rows whose text has every term of the query.
 *
 * A number matches a whole number only, and never the digits of a hash. One that follows a word belongs to it, as in
 * `pass 7`, if any row has them together.
 * @param {number[]} rows
 * @param {(row: number) => string} textOf In lower case.
 * @param {string} query
 */
export function search(rows, textOf, query) {
  /** @type {string[]} */
  const apart = [];
  /** @type {string[]} */
  const joined = [];
  let followsWord = false;
  for (const [word, phrase] of query.toLowerCase().matchAll(TERMS)) {
    const isNumber = /^\d+$/.test(word);
    apart.push(phrase ?? word);
    joined.push(isNumber && followsWord ? `${joined.pop()} ${word}` : (phrase ?? word));
    followsWord = phrase === undefined && !isNumber;
  }
  /** @param {string[]} terms */
  const having = (terms) => {
    const tests = terms.map(testOf);
    return rows.filter((row) => tests.every((test) => test(textOf(row))));
  };
  const found = having(joined);
  return found.length > 0 || joined.length === apart.length ? found : having(apart);
}

/** @type {(term: string) => (text: string) => boolean} */
function testOf(term) {
  if (PART_OF_A_HASH.test(term)) return (text) => text.includes(term);
  const literal = term.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const pattern = new RegExp(`${/^\d/.test(term) ? "(?<!\\d)" : ""}${literal}${/\d$/.test(term) ? "(?!\\d)" : ""}`);
  return (text) => text.includes(term) && pattern.test(text.replace(HASHES, "\n"));
}
