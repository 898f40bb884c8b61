//! Writes a block as `spec/apz-planes.md` lays it out. Nothing here checks a rule.

use crate::bytes::{ints, leb};
use crate::dense::fields::Fields;
use crate::lossless::parts::Rans;

pub(super) const MAX_VALUES: usize = 65_536;
pub(super) const SEGMENT_LEN: usize = 16_384;
/// The bit of the layout that says that the residuals are rotated.
pub(super) const ROTATED: u8 = 16;

/// A block with its planes as they are stored. Their number is its width.
#[derive(Clone, Default)]
pub(super) struct Block {
    pub(super) is_rotated: bool,
    pub(super) strides: Vec<usize>,
    pub(super) planes: Vec<Vec<u8>>,
}

impl Block {
    /// Its fields, with each `leb32` as `leb` writes it.
    pub(super) fn fields_with(&self, mut leb: impl FnMut(usize) -> Vec<u8>) -> Fields {
        let layout = self.planes.len().ilog2() as u8 | (self.strides.len() as u8) << 2;
        let mut fields = Fields::of("layout", [layout | if self.is_rotated { ROTATED } else { 0 }]);
        self.strides.iter().for_each(|&stride| fields.push("stride", leb(stride)));
        for plane in &self.planes {
            fields.push("size", leb(plane.len()));
            fields.push("plane", &plane[..]);
        }
        fields
    }

    pub(super) fn fields(&self) -> Fields {
        self.fields_with(|value| leb(value, 1))
    }
}

/// A rANS plane, field by field.
#[derive(Clone)]
pub(super) struct Coded {
    /// Each symbol that occurs, and its frequency as a LEB.
    pub(super) table: Vec<(u8, Vec<u8>)>,
    /// The states and the words of each segment.
    pub(super) segments: Vec<Rans>,
}

impl Coded {
    /// Codes `plane` with these symbols, in rising order, and their frequencies.
    pub(super) fn new(plane: &[u8], frequencies: &[(u8, usize)]) -> Self {
        let segments = plane.chunks(SEGMENT_LEN).map(|segment| Rans::new(segment, frequencies));
        let segments: Vec<_> = segments.collect();
        Self { table: segments[0].table.clone(), segments }
    }

    pub(super) fn fields(&self) -> Fields {
        let table = Rans::table_bytes(&self.table);
        let mut fields = Fields::of("bitmap", &table[..32]);
        fields.push("frequencies", &table[32..]);
        fields.push("counts", ints(2, self.segments.iter().map(|segment| segment.words.len())));
        for segment in &self.segments {
            fields.push("states", ints(4, segment.states));
            fields.push("words", ints(2, segment.words.iter().copied()));
        }
        fields
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.fields().bytes()
    }
}
