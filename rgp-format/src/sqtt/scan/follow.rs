//! The true path through a stream: step by step, or along a kernel's guesses once it has met them.

use super::{BlockPosition, Cursor, Findings, Found, GuessedPiece, Guesses, Scanner};
use crate::sqtt::shape::TokenType;
use crate::sqtt::{StreamError, word_at};

impl Findings {
    /// Makes room for `count` more tokens.
    #[inline]
    pub(super) fn make_room(&mut self, count: usize) {
        if self.found.len() < self.len + count {
            self.found.resize(self.len + count + 256, Found::default());
        }
    }

    #[inline]
    pub(super) fn push(&mut self, word: u64, cycles: u64, position: usize) {
        self.make_room(1);
        self.found[self.len] = Found { word, cycles, position, waves_before: self.waves.len() };
        self.len += 1;
    }
}

impl Scanner<'_> {
    /// Takes one token. One that passes nibble `trace_end` was cut short, and is dropped.
    #[inline]
    pub(super) fn step(
        &self,
        cursor: &mut Cursor,
        trace_end: usize,
        findings: &mut Findings,
    ) -> Result<(), StreamError> {
        let position = cursor.position;
        let word = word_at(self.stream, position);
        let rule = self.rules.rule(word);
        cursor.position += usize::from(rule.shape.nibbles);
        if cursor.position > trace_end {
            cursor.position = trace_end;
            return Ok(());
        }
        if rule.shape.kind == TokenType::Unassigned {
            return Err(StreamError::Unassigned { offset: position as u64 / 2 });
        }
        let delta = rule.shape.delta(word);
        cursor.cycles = cursor.cycles.wrapping_add(delta);
        findings.may_have_instructions |= rule.is_instruction;
        if rule.listed {
            let listed = self.rules.listed_rule(word);
            if listed.is_wave {
                findings.waves.push(word as u32, cursor.cycles);
            } else if !listed.is_wave_or_filler(word) {
                findings.push(word, cursor.cycles, position);
            }
            findings.lag = findings.lag.wrapping_add(delta);
        }
        if rule.in_sequence {
            findings.sequence.push(word, cursor.cycles.wrapping_sub(findings.lag));
        }
        Ok(())
    }

    /// Moves `cursor` through the guessed pieces of the block that begins at nibble `base`.
    #[inline(always)]
    pub(super) fn follow(&self, base: usize, cursor: &mut Cursor, findings: &mut Findings) -> Result<(), StreamError> {
        let guesses = std::mem::take(&mut findings.guesses);
        let mut result = Ok(());
        for piece in &guesses.pieces {
            result = self.follow_piece(base, piece, &guesses, cursor, findings);
            if result.is_err() {
                break;
            }
        }
        findings.guesses = guesses;
        result
    }

    #[inline(always)]
    fn follow_piece(
        &self,
        base: usize,
        piece: &GuessedPiece,
        guesses: &Guesses,
        cursor: &mut Cursor,
        findings: &mut Findings,
    ) -> Result<(), StreamError> {
        // Where the kernel's path stands, and what it listed from there on.
        let mut guess = piece.entry;
        let mut marks = &guesses.marks[piece.marks.clone()];
        let mut sequence = piece.sequence.clone();
        while guess.position < piece.exit.position {
            let guessed = base + guess.position as usize;
            if cursor.position < guessed {
                self.step(cursor, usize::MAX, findings)?;
            } else if cursor.position > guessed {
                // Retrace the kernel's step, to learn what it counted up to the meeting point.
                let word = word_at(self.stream, guessed);
                let rule = self.rules.rule(word);
                guess.position += u32::from(rule.assumed_nibbles);
                if rule.in_sequence {
                    sequence.start += 1;
                }
                if rule.listed {
                    marks = marks.get(1..).unwrap_or_default();
                } else {
                    guess.cycles += rule.shape.delta(word) as u32;
                }
            } else {
                // The paths have met, so the guess holds up to the first token whose length the kernel got wrong.
                let mut origin = cursor.cycles.wrapping_sub(guess.cycles.into());
                let before = origin;
                let mut taken = 0;
                if !marks.is_empty() {
                    // A call of its own leaves the loop all the registers.
                    taken = self.kernel.run(
                        #[inline(always)]
                        || self.accept(base, marks, &mut origin, findings),
                    );
                }
                marks = &marks[taken..];
                if !sequence.is_empty() {
                    let mut end = sequence.end;
                    if !marks.is_empty() {
                        let words = &guesses.sequence.words()[sequence.clone()];
                        end = sequence.start + self.words_before_found(words, taken);
                    }
                    let since = before.wrapping_sub(findings.lag) as u32;
                    findings.sequence.extend(&guesses.sequence, sequence.start..end, since);
                    sequence.start = end;
                }
                findings.lag = findings.lag.wrapping_add(origin.wrapping_sub(before));
                guess = marks.first().copied().unwrap_or(piece.exit);
                let position = base + guess.position as usize;
                *cursor = Cursor { position, cycles: origin.wrapping_add(guess.cycles.into()) };
                if !marks.is_empty() {
                    self.step(cursor, usize::MAX, findings)?;
                }
            }
        }
        Ok(())
    }

    /// The number of `words` before the found token with this number among them, or all if there is none.
    #[inline(always)]
    fn words_before_found(&self, words: &[u32], number: usize) -> usize {
        let mut found = (0..words.len()).filter(|&index| self.is_found(words[index]));
        found.nth(number).unwrap_or(words.len())
    }

    /// Takes listed tokens up to the first that needs a plain step, and gives their number.
    /// `origin` is the time that the marks count from; the listed tokens' own deltas are added to it.
    #[inline(always)]
    fn accept(&self, base: usize, marks: &[BlockPosition], origin: &mut u64, findings: &mut Findings) -> usize {
        let block = &self.stream[base / 2..];
        let Some(last_byte) = block.len().checked_sub(9) else { return 0 };
        let load = |at: usize| block[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        let rules = self.rules;
        findings.make_room(marks.len());
        let mut wave_count = findings.waves.len();
        let (wave_words, wave_cycles) = findings.waves.with_room(marks.len());
        let mut time = *origin;
        let mut taken = 0;
        for mark in marks {
            let byte = mark.position as usize / 2;
            if byte > last_byte {
                break;
            }
            let shift = mark.position % 2 * 4;
            // All but its last nibble, which is enough for the short tokens.
            let word = load(byte) >> shift;
            let rule = rules.listed_rule(word);
            if rule.is_wave_or_filler(word) {
                time = time.wrapping_add(rule.delta(word));
                // The next wave overwrites a filler.
                wave_words[wave_count] = word as u32;
                wave_cycles[wave_count] = time.wrapping_add(mark.cycles.into());
                wave_count += usize::from(rule.is_wave);
            } else {
                // Not rare, but the registers are better spent on the waves.
                std::hint::cold_path();
                if rule.needs_step {
                    break;
                }
                let word = word | load(byte + 1) << (8 - shift);
                time = time.wrapping_add(rule.delta(word));
                let cycles = time.wrapping_add(mark.cycles.into());
                let position = base + mark.position as usize;
                findings.found[findings.len] = Found { word, cycles, position, waves_before: wave_count };
                findings.len += 1;
            }
            taken += 1;
        }
        findings.waves.set_len(wave_count);
        *origin = time;
        taken
    }
}
