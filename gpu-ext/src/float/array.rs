//! A float file in device memory, with its header and trailer parsed on the host.

use apexz::DecodeError;
use apexz_core::float::{Array, Element, ElementType, Header, Promise};
use apexz_core::low_level::float::{ArrayExt, Layout};
use apexz_core::storage::{Storage, StorageError};

use crate::{DeviceSlice, Error, Result, Stream};

/// A compressed array in device memory, ready for a [`Decoder`](super::Decoder).
#[derive(Clone, Copy, Debug)]
pub struct DeviceArray<'a> {
    pub(super) file: DeviceSlice<'a>,
    pub(super) layout: Layout,
    pub(super) has_slack: bool,
}

impl<'a> DeviceArray<'a> {
    /// Opens a file, at any alignment. It waits for the stream, and reads the file's two ends.
    pub fn open(stream: &Stream, file: DeviceSlice<'a>) -> Result<Self> {
        Self::parse(stream, file, true)
    }

    /// Opens a file and ignores its trailer, so that no checksum is checked.
    pub fn open_unverified(stream: &Stream, file: DeviceSlice<'a>) -> Result<Self> {
        Self::parse(stream, file, false)
    }

    /// Opens a bare stream: a payload of version 1 without its header. It does not wait.
    pub fn bare(
        file: DeviceSlice<'a>,
        element: ElementType,
        count: u64,
        bound: f64,
    ) -> Result<Self> {
        Ok(Self {
            file,
            layout: Layout::bare(file.len() as u64, element, count, bound)?,
            has_slack: false,
        })
    }

    fn parse(stream: &Stream, file: DeviceSlice<'a>, with_trailer: bool) -> Result<Self> {
        let mut reader = CachedReader::new(stream, file);
        match reader.with_source(|source| Layout::parse(source, with_trailer)) {
            Ok(layout) => Ok(Self { file, layout, has_slack: false }),
            Err(StorageError::Decode(error)) => Err(error.into()),
            Err(StorageError::Read(error)) => Err(error),
        }
    }

    /// What the CPU finds wrong with the group at byte `start` of the values, if anything.
    ///
    /// The kernels blame a group's checksum also where it holds but the table disagrees with the
    /// index, since telling the two apart would make every sound group wait for its index entry.
    pub(super) fn diagnose<F: Element>(&self, stream: &Stream, start: u64) -> Option<DecodeError> {
        let read = CachedReader::new(stream, self.file).with_source(|source| {
            let array = Array::from_parts(source, self.layout, &[]);
            let mut scratch = vec![0; array.scratch_len()];
            array.read(start / size_of::<F>() as u64, &mut [F::zeroed()], &mut scratch)
        });
        if let Err(StorageError::Decode(error)) = read { Some(error) } else { None }
    }

    /// The type, shape and stored bound.
    pub fn header(&self) -> &Header {
        self.layout.header()
    }

    /// What the encoder guaranteed. Decoding checks the checksums exactly if this is `Some`.
    pub fn promise(&self) -> Option<Promise> {
        self.layout.promise()
    }
}

/// Reads device memory through a copy of the bytes around the last read, since each copy waits.
struct CachedReader<'a> {
    stream: &'a Stream,
    file: DeviceSlice<'a>,
    /// Where the copy starts, and its bytes.
    held: (usize, Vec<u8>),
}

impl<'a> CachedReader<'a> {
    fn new(stream: &'a Stream, file: DeviceSlice<'a>) -> Self {
        Self { stream, file, held: (0, Vec::new()) }
    }
}

impl Storage for CachedReader<'_> {
    type Error = Error;

    fn size(&self) -> u64 {
        self.file.len() as u64
    }

    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<()> {
        /// Takes in the footer, the directory and the last section at once.
        const MARGIN: usize = 256;
        let (start, end) = (offset as usize, offset as usize + buf.len());
        let (at, bytes) = &mut self.held;
        if start < *at || end > *at + bytes.len() {
            let around = start.saturating_sub(MARGIN)..(end + MARGIN).min(self.file.len());
            (*at, *bytes) = (around.start, self.stream.to_host(self.file.slice(around))?);
        }
        buf.copy_from_slice(&bytes[start - *at..end - *at]);
        Ok(())
    }
}

/// Lets a bare stream end before its buffer does, as FSZ's C interface allows.
pub fn with_slack(array: DeviceArray<'_>) -> DeviceArray<'_> {
    DeviceArray { has_slack: true, ..array }
}
