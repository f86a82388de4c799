//! The true path through a stream: step by step, or along a kernel's guesses once it has met them.

use super::{BlockPosition, Cursor, Findings, Found, GuessedPiece, Guesses, Scanner};
use crate::sqtt::shape::TokenType;
use crate::sqtt::{Error, word_at};

impl Findings {
    /// Room for `count` more tokens.
    #[inline]
    fn room(&mut self, count: usize) -> &mut [Found] {
        if self.found.len() < self.len + count {
            self.found.resize(self.len + count + 256, Found::default());
        }
        &mut self.found[self.len..self.len + count]
    }

    #[inline]
    pub(super) fn push(&mut self, found: Found) {
        self.room(1)[0] = found;
        self.len += 1;
    }
}

impl Scanner<'_> {
    /// Takes one token. One that passes nibble `trace_end` was cut short, and is dropped.
    #[inline]
    pub(super) fn step(&self, cursor: &mut Cursor, trace_end: usize, findings: &mut Findings) -> Result<(), Error> {
        let position = cursor.position;
        let word = word_at(self.stream, position);
        let rule = self.rules.rule(word);
        cursor.position += usize::from(rule.shape.nibbles);
        if cursor.position > trace_end {
            cursor.position = trace_end;
            return Ok(());
        }
        if rule.shape.kind == TokenType::Unassigned {
            return Err(Error::Unassigned { offset: position as u64 / 2 });
        }
        let delta = rule.shape.delta(word);
        cursor.cycles = cursor.cycles.wrapping_add(delta);
        if rule.listed {
            findings.push(Found { word, cycles: cursor.cycles, position });
            findings.lag = findings.lag.wrapping_add(delta);
        }
        if rule.in_sequence {
            findings.sequence.push(word, cursor.cycles.wrapping_sub(findings.lag));
        }
        Ok(())
    }

    /// Moves `cursor` through the guessed pieces of the block that begins at nibble `base`.
    #[inline(always)]
    pub(super) fn follow(&self, base: usize, cursor: &mut Cursor, findings: &mut Findings) -> Result<(), Error> {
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
    ) -> Result<(), Error> {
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
                let taken = if marks.is_empty() { 0 } else { self.accept(base, marks, &mut origin, findings) };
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
        let room = findings.room(marks.len());
        let block = &self.stream[base / 2..];
        let rules = self.rules;
        let Some(last_byte) = block.len().checked_sub(9) else { return 0 };
        let mut taken = 0;
        let mut time = *origin;
        for (found, mark) in room.iter_mut().zip(marks) {
            let byte = mark.position as usize / 2;
            if byte > last_byte {
                break;
            }
            let load = |at: usize| block[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
            let (low, high) = (load(byte), load(byte + 1));
            let word = std::hint::select_unpredictable(mark.position % 2 == 0, low, low >> 4 | high << 4);
            let rule = rules.listed_rule(word);
            if rule.needs_step {
                break;
            }
            time = time.wrapping_add(word >> rule.delta_shift & rule.delta_mask);
            *found =
                Found { word, cycles: time.wrapping_add(mark.cycles.into()), position: base + mark.position as usize };
            taken += 1;
        }
        findings.len += taken;
        *origin = time;
        taken
    }
}
