//! Files assembled from offsets and values, for the edges that no writer produces.

use std::io::{Cursor, Write};

/// Bytes with fields put at offsets.
#[derive(Clone, Default)]
pub(crate) struct Fields(pub(crate) Vec<u8>);

pub(crate) fn zeros(len: usize) -> Fields {
    Fields(vec![0; len])
}

impl Fields {
    pub(crate) fn put(mut self, offset: usize, bytes: &[u8]) -> Self {
        self.0.resize(self.0.len().max(offset + bytes.len()), 0);
        self.0[offset..][..bytes.len()].copy_from_slice(bytes);
        self
    }

    pub(crate) fn u32s(self, offset: usize, values: &[u32]) -> Self {
        self.put(offset, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    }

    pub(crate) fn u64s(self, offset: usize, values: &[u64]) -> Self {
        self.put(offset, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    }

    pub(crate) fn then(self, bytes: &[u8]) -> Self {
        let end = self.0.len();
        self.put(end, bytes)
    }

    pub(crate) fn then_f64s(self, values: &[f64]) -> Self {
        let end = self.0.len();
        self.u64s(end, &values.iter().map(|value| value.to_bits()).collect::<Vec<_>>())
    }
}

/// A stream of `len` bytes with the header of gfx11.
pub(crate) fn tokens(len: usize) -> Vec<u8> {
    Fields(vec![0x33; len]).u64s(0, &[0x6890_0191]).0
}

pub(crate) struct Legacy(pub(crate) Vec<u8>);

impl Legacy {
    pub(crate) fn new(flags: u32) -> Self {
        Self(zeros(56).put(0, b"B00P").u32s(4, &[1, 6, flags, 56, 26, 48, 12, 18, 3, 126]).0)
    }

    /// What Mesa writes before the streams, for a GPU of that `gfxip` with two engines of 8 and 6 CUs.
    pub(crate) fn mesa(gfxip: u32) -> Self {
        let cpu = zeros(112).put(32, b"Ryzen  \n").u64s(88, &[1_000_000_000]);
        let queues = zeros(32).u32s(16, &[1, 24, 2, 112]).put(48, &[1, 1]);
        let events = queues.u64s(56 + 32, &[5, 100, 180]).u32s(112 + 16, &[1]).u64s(112 + 32, &[6, 0, 0]);
        Self::new(1)
            .chunk(7, (0, 0), cpu)
            .chunk(0, (0, 5), asic(768, gfxip))
            .chunk(3, (0, 2), zeros(560).u32s(16, &[1]))
            .chunk(9, (0, 0), zeros(32).u32s(24, &[52, 2, 4]).then(b"ELF1").u32s(40, &[8]).then(b"ELF2...."))
            .chunk(10, (1, 0), zeros(72).u32s(24, &[40, 1]).u64s(40, &[0x8000, 7, 9, 3]))
            .chunk(11, (0, 0), zeros(120).u32s(24, &[88, 1]).u64s(32, &[0xAB, 7, 9]))
            .chunk(5, (1, 1), events)
            .chunk(6, (0, 0), zeros(40).u64s(16, &[10, 20]))
    }

    pub(crate) fn whole() -> Self {
        Self::mesa(12).stream(0, &tokens(64)).stream(1, &tokens(96))
    }

    /// `fields` leave room for the 16-byte header, whose padding gets the garbage that real files have.
    pub(crate) fn chunk(mut self, kind: u8, (major, minor): (u32, u32), fields: Fields) -> Self {
        let size = fields.0.len() as u32;
        self.0.extend(fields.put(0, &[kind]).u32s(4, &[major << 16 | minor, size, 0xDEAD_BEEF]).0);
        self
    }

    pub(crate) fn stream(self, engine: u8, tokens: &[u8]) -> Self {
        let file = self.chunk(1, (0, 2), zeros(32).put(1, &[engine]).u32s(16, &[engine.into(), 11, 5 << 16 | 1, 3]));
        let start = file.0.len() as u32 + 24;
        file.chunk(2, (0, 0), zeros(24).put(1, &[engine]).u32s(16, &[start, tokens.len() as u32]).then(tokens))
    }
}

pub(crate) fn asic(len: usize, gfxip: u32) -> Fields {
    let mut fields = zeros(768)
        .u32s(56, &[2, 4, 2, 16])
        .u32s(96, &[gfxip])
        .u32s(136, &[384])
        .put(152, b"NAVI31")
        .u64s(424, &[100_000_000, 2_371_000_000, 1_249_000_000])
        .u32s(448, &[16, 0x13, 1024, 0x000F_000F, 0x0003_000F])
        .u32s(760, &[96 << 20]);
    fields.0.truncate(len);
    fields
}

#[derive(Default)]
pub(crate) struct Rdf {
    body: Vec<u8>,
    index: Vec<u8>,
    pub(crate) compress: bool,
}

impl Rdf {
    pub(crate) fn whole(compress: bool) -> Self {
        Self { compress, ..Self::default() }
            .asic(0x100, "Integrated", 10)
            .asic(0x300, "Discrete", 11)
            .chunk("ApiInfo", 2, zeros(0), zeros(0).u32s(0, &[3, 12]))
            .chunk("ClockCalibration", 2, zeros(0), zeros(0).u64s(0, &[0x100, 1, 2]))
            .chunk("ClockCalibration", 2, zeros(0), zeros(0).u64s(0, &[0x300, 3, 4]))
            .stream(0x300, 0, 64, 4096)
            .chunk("CodeObject", 2, zeros(0).u64s(0, &[0x300, 7, 9]), zeros(0).then(b"ELF1"))
            .chunk("COLoadEvent", 3, zeros(0).u32s(0, &[1]), zeros(0).u32s(0, &[0x300, 1]).u64s(8, &[0x8000, 7, 9, 3]))
            .chunk("QueueInfo", 1, zeros(0), zeros(32).u64s(0, &[0x300, 41]).put(24, &[2]))
            .chunk("QueueInfo", 1, zeros(0), zeros(32).u64s(0, &[0x300, 42]).put(24, &[2]))
            .chunk("QueueEvent", 1, zeros(0), zeros(72).u64s(0, &[0x300, 42]).u32s(20, &[6]).u64s(56, &[100, 180]))
            .json(
                "SystemInfo",
                r#"{"cpus":[{"cpuTimeClockFreq":10000000}],"driver":{"name":"AMD","softwareVersion":"25.3"}}"#,
            )
    }

    pub(crate) fn chunk(mut self, id: &str, version: u32, header: Fields, data: Fields) -> Self {
        let (stored, expanded) =
            if self.compress { (zstd::encode_all(&data.0[..], 1).unwrap(), data.0.len()) } else { (data.0, 0) };
        let offset = 32 + self.body.len();
        let ranges = [offset, header.0.len(), offset + header.0.len(), stored.len(), expanded].map(|n| n as u64);
        self.index
            .extend(zeros(64).put(0, id.as_bytes()).u32s(16, &[self.compress.into(), version]).u64s(24, &ranges).0);
        self.body.extend([header.0, stored].concat());
        self
    }

    pub(crate) fn json(self, id: &str, text: &str) -> Self {
        self.chunk(id, 1, zeros(0), zeros(0).then(text.as_bytes()).then(b"\0"))
    }

    pub(crate) fn asic(self, pci_id: u32, name: &str, major: u32) -> Self {
        let data = zeros(608).u32s(0, &[pci_id]).u32s(64, &[1]).u32s(104, &[major]).put(160, name.as_bytes());
        self.chunk("AsicInfo", 3, zeros(0), data.u32s(436, &[9, 0, 0xFF]))
    }

    pub(crate) fn stream(self, pci_id: u32, engine: u32, len: usize, capacity: u64) -> Self {
        let header = zeros(40).u32s(0, &[pci_id, engine, 11, 1, 5, 3]).u64s(24, &[capacity, 1]);
        self.chunk("SqttData", 5, header, Fields(tokens(len)))
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        let index = [32 + self.body.len() as u64, self.index.len() as u64];
        zeros(32).put(0, b"AMD_RDF ").u32s(8, &[3]).u64s(16, &index).then(&self.body).then(&self.index).0
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub(crate) fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
