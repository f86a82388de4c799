//! The SQTT token stream, which each shader engine writes while it is traced.
//!
//! [`Tokens`] decodes every token of any generation into one [`TokenKind`]:
//!
//! ```
//! use rgp_format::sqtt::{TokenKind, Tokens};
//!
//! // A gfx11 header, a wait of 9 clocks, and a wave32 starting 2 clocks later.
//! let stream = [0x91, 0x81, 0x91, 0x68, 0, 0, 0, 0, 0x58, 0x4C, 0, 0x80, 0xFE];
//! let last = Tokens::new(&stream, None).last().unwrap()?;
//! assert_eq!(last.cycles, 11);
//! assert!(matches!(last.kind, TokenKind::WaveStart(wave) if wave.lanes == 32));
//! # Ok::<(), rgp_format::sqtt::StreamError>(())
//! ```

mod bit_field;
mod gcn;
pub mod graphics;
mod hardware;
pub(crate) mod header;
pub(crate) mod layout;
mod rdna;
pub(crate) mod registers;
#[doc(hidden)]
pub mod scan;
mod shape;
mod token;

pub use hardware::{Launcher, Place, Queue};
pub use header::Header;
pub use registers::role::{DispatchFlags, RegisterRole};
pub use registers::shader::{Program, Registers};
pub use token::{EventId, EventToken, Initiator, Issued, Register, StreamStatus, StreamToken, TokenKind, WaveStart};

use gcn::GcnTokens;
use layout::TokenFormat;
use rdna::RdnaTokens;

use crate::Gfx;

/// Why a stream cannot be decoded any further.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StreamError {
    /// An RDNA stream must begin with a header token.
    #[error("the stream does not begin with a header token")]
    NoHeader,
    /// The header names a token format that we do not know.
    #[error("the stream has token version {0}, and only 1 to 4 (gfx10.1 to gfx12) are known")]
    UnknownVersion(u8),
    /// The bits at this offset are no token: the stream is damaged, or the token is new.
    #[error("byte {offset} of the stream begins no known token")]
    Unassigned {
        /// Bytes from the start of the stream.
        offset: u64,
    },
}

/// The tokens of one engine, in order, without padding. It ends after its first error.
///
/// Where several traces were joined end to end, each begins with a [`TokenKind::Header`] and counts from clock 0.
/// The hardware often cuts a trace's last token short; such a token is left out.
#[derive(Clone, Debug)]
pub struct Tokens<'a>(TokenSource<'a>);

#[derive(Clone, Debug)]
enum TokenSource<'a> {
    Rdna(RdnaTokens<'a>),
    Gcn(GcnTokens<'a>),
    Ended(Option<StreamError>),
}

impl<'a> Tokens<'a> {
    /// Decodes `stream`. `gfx` is the generation that the container states, if it does.
    pub fn new(stream: &'a [u8], gfx: Option<Gfx>) -> Self {
        if stream.is_empty() {
            return Self(TokenSource::Ended(None));
        }
        Self(match Header::read(stream, gfx) {
            Ok(header) => match header.gfx().properties().tokens {
                TokenFormat::Rdna(layout) => TokenSource::Rdna(RdnaTokens::new(stream, header, layout)),
                TokenFormat::Gcn(layout) => TokenSource::Gcn(GcnTokens::new(stream, header, layout)),
            },
            Err(error) => TokenSource::Ended(Some(error)),
        })
    }
}

impl Iterator for Tokens<'_> {
    type Item = Result<StreamToken, StreamError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let next = match &mut self.0 {
            TokenSource::Rdna(tokens) => tokens.next(),
            TokenSource::Gcn(tokens) => tokens.next().map(Ok),
            TokenSource::Ended(error) => return error.take().map(Err),
        };
        if !matches!(next, Some(Ok(_))) {
            self.0 = TokenSource::Ended(None);
        }
        next
    }
}

impl std::iter::FusedIterator for Tokens<'_> {}

/// The 64 bits that begin at a nibble, with zeros past the end.
#[inline(always)]
fn word_at(stream: &[u8], nibble: usize) -> u64 {
    let rest = stream.get(nibble / 2..).unwrap_or_default();
    let window = match rest.first_chunk::<16>() {
        Some(window) => *window,
        None => padded(rest),
    };
    (u128::from_le_bytes(window) >> (nibble % 2 * 4)) as u64
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 16] {
    let mut window = [0; 16];
    window[..rest.len()].copy_from_slice(rest);
    window
}
