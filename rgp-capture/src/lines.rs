//! Cuts a stream into lines in bounded memory.

use std::io::{self, Write};

/// No driver message is longer. Of a longer line at least this much of the end is kept, as a driver's message can
/// follow the program's own unfinished line.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// A writer that hands each line, without its end, to a function.
pub(crate) struct LineSplitter<F> {
    unfinished: Vec<u8>,
    on_line: F,
}

impl<F: FnMut(&str)> LineSplitter<F> {
    pub(crate) fn new(on_line: F) -> Self {
        Self { unfinished: Vec::new(), on_line }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(is_line_end) {
            self.unfinished.extend_from_slice(piece);
            if self.unfinished.pop_if(|byte| is_line_end(byte)).is_some() {
                (self.on_line)(&String::from_utf8_lossy(&self.unfinished));
                self.unfinished.clear();
            } else if self.unfinished.len() > 2 * MAX_MESSAGE_BYTES {
                self.unfinished.drain(..self.unfinished.len() - MAX_MESSAGE_BYTES);
            }
        }
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Hands over a last line that has no line feed.
    pub(crate) fn finish(mut self) {
        if self.is_unfinished() {
            self.push(b"\n");
        }
    }
}

/// A carriage return ends a line too, as in a progress bar. With a line feed after it, it gives an empty line.
fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<F: FnMut(&str)> Write for LineSplitter<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8], step: usize) -> Vec<String> {
        let mut all = Vec::new();
        let mut lines = LineSplitter::new(|line: &str| all.push(line.to_owned()));
        for chunk in bytes.chunks(step) {
            lines.push(chunk);
        }
        lines.finish();
        all
    }

    #[test]
    fn lines_do_not_depend_on_how_the_stream_was_cut() {
        for step in 1..12 {
            assert_eq!(lines("né\n\nlast".as_bytes(), step), ["né", "", "last"]);
        }
    }

    #[test]
    fn an_endless_line_keeps_its_end() {
        let all = lines(format!("{}message\n", ".".repeat(1 << 20)).as_bytes(), 1000);
        assert!(all[0].ends_with("message") && all[0].len() < 3 * MAX_MESSAGE_BYTES);
    }
}
