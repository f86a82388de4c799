//! Little-endian records, field after field.

#[derive(Default)]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl Bytes {
    pub(crate) fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    pub(crate) fn u16s(self, values: impl IntoIterator<Item = u16>) -> Self {
        values.into_iter().map(u16::to_le_bytes).fold(self, Self::raw)
    }

    pub(crate) fn u32s(self, values: impl IntoIterator<Item = u32>) -> Self {
        values.into_iter().map(u32::to_le_bytes).fold(self, Self::raw)
    }

    pub(crate) fn u64s(self, values: impl IntoIterator<Item = u64>) -> Self {
        values.into_iter().map(u64::to_le_bytes).fold(self, Self::raw)
    }

    pub(crate) fn f64s(self, values: &[f64]) -> Self {
        self.u64s(values.iter().map(|value| value.to_bits()))
    }

    /// A fixed field of text, cut or filled with zeros.
    pub(crate) fn text(self, text: &str, width: usize) -> Self {
        let end = self.0.len() + width;
        self.raw(text).until(end)
    }

    /// Zeros up to this offset.
    pub(crate) fn until(mut self, offset: usize) -> Self {
        self.0.resize(offset, 0);
        self
    }

    pub(crate) fn align(self, to: usize) -> Self {
        let end = self.0.len().next_multiple_of(to);
        self.until(end)
    }

    pub(crate) fn size(&self) -> u32 {
        self.0.len().try_into().expect("records are smaller than 4 GiB")
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) fn bytes() -> Bytes {
    Bytes::default()
}
