//! The true path through a stream: step by step, or along a kernel's guesses once it has met them.

use super::{Cursor, Findings, Found, Guess, Mark, Scanner};
use crate::sqtt::layout::Kind;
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
        if rule.shape.kind == Kind::Unassigned {
            return Err(Error::Unassigned { offset: position as u64 / 2 });
        }
        cursor.cycles = cursor.cycles.wrapping_add(rule.shape.delta(word));
        if rule.listed {
            findings.push(Found { word, cycles: cursor.cycles, position });
        }
        Ok(())
    }

    /// Moves `cursor` through the guessed pieces of the block that begins at nibble `base`.
    pub(super) fn follow(&self, base: usize, cursor: &mut Cursor, findings: &mut Findings) -> Result<(), Error> {
        let guesses = std::mem::take(&mut findings.guesses);
        let result = (guesses.pieces.iter()).try_for_each(|piece| {
            self.follow_piece(base, piece, &guesses.marks[piece.marks.clone()], cursor, findings)
        });
        findings.guesses = guesses;
        result
    }

    fn follow_piece(
        &self,
        base: usize,
        piece: &Guess,
        mut marks: &[Mark],
        cursor: &mut Cursor,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let mut guess = piece.entry;
        while guess.position < piece.exit.position {
            let guessed = base + guess.position as usize;
            if cursor.position < guessed {
                self.step(cursor, usize::MAX, findings)?;
            } else if cursor.position > guessed {
                // Retrace the kernel's step, to learn what it counted up to the meeting point.
                let word = word_at(self.stream, guessed);
                let rule = self.rules.rule(word);
                guess.position += u32::from(rule.assumed_nibbles);
                match rule.listed {
                    true => marks = marks.get(1..).unwrap_or_default(),
                    false => guess.cycles += rule.shape.delta(word) as u32,
                }
            } else {
                let mut origin = cursor.cycles.wrapping_sub(guess.cycles.into());
                if !marks.is_empty() {
                    marks = &marks[self.accept(base, marks, &mut origin, findings)..];
                }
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

    /// Takes listed tokens up to the first that derailed the kernel, and gives their number.
    /// `origin` is the time that the marks count from; the listed tokens' own deltas are added to it.
    #[inline(never)]
    fn accept(&self, base: usize, marks: &[Mark], origin: &mut u64, findings: &mut Findings) -> usize {
        let (room, block, rules) = (findings.room(marks.len()), &self.stream[base / 2..], self.rules);
        let Some(last_byte) = block.len().checked_sub(9) else { return 0 };
        let (mut taken, mut time) = (0, *origin);
        for (found, mark) in room.iter_mut().zip(marks) {
            let byte = mark.position as usize / 2;
            if byte > last_byte {
                break;
            }
            let load = |at: usize| block[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
            let (low, high) = (load(byte), load(byte + 1));
            let word = std::hint::select_unpredictable(mark.position % 2 == 0, low, low >> 4 | high << 4);
            let brief = rules.brief(word);
            if brief.derails {
                break;
            }
            time = time.wrapping_add(word >> brief.delta_at & brief.delta_mask);
            *found =
                Found { word, cycles: time.wrapping_add(mark.cycles.into()), position: base + mark.position as usize };
            taken += 1;
        }
        findings.len += taken;
        *origin = time;
        taken
    }
}
