//! The adapters and async reads, on a mock device that has the traits of all of them.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use apexz_core::Error;
use apexz_core::float::Array;
use apexz_core::lossless::Decoder;
use apexz_core::storage::{
    AsyncStorage, Buffered, NorPartition, Partition, Seekable, Storage, StorageError,
};
use embedded_io::{ErrorKind, SeekFrom};
use embedded_storage::nor_flash::NorFlashErrorKind;

const OPEN: &[u8] = include_bytes!("../../spec/fixtures/acepx2/open_fasta_trailer.aet");
const FAST: &[u8] = include_bytes!("../../spec/fixtures/acepx2/fast_fasta_trailer.aet");
const PLAIN: &[u8] = include_bytes!("../../spec/fixtures/acepx2/fast_tokens.aet");
const BUNDLE: &[u8] = include_bytes!("../../bindings/firmware/flash/bundle.apz");
const READS: &[u8] = include_bytes!("../../bindings/firmware/flash/reads.apz");
const FLOATS: &[u8] = include_bytes!("../../spec/fixtures/fsz/v1_first_rung.fsz");
/// Where a partition starts. It is no multiple of any read size.
const START: u32 = 1001;

/// Reads whole units of `UNIT` bytes, and refuses anything else.
struct Device<const UNIT: usize> {
    bytes: Vec<u8>,
    position: usize,
}

impl<const UNIT: usize> Device<UNIT> {
    /// Erased flash with `file` at `START`, and the addresses from there on.
    fn with(file: &[u8]) -> (Self, std::ops::Range<u32>) {
        let mut bytes = [&[0xFF; START as usize][..], file].concat();
        bytes.resize(bytes.len().next_multiple_of(4096), 0xFF);
        let range = START..bytes.len() as u32;
        (Self { bytes, position: 0 }, range)
    }

    fn fetch(&self, at: u32, buf: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        assert!((at as usize).is_multiple_of(UNIT) && buf.len().is_multiple_of(UNIT));
        let bytes = self.bytes.get(at as usize..at as usize + buf.len());
        bytes.map(|bytes| buf.copy_from_slice(bytes)).ok_or(NorFlashErrorKind::OutOfBounds)
    }
}

fn nor<const UNIT: usize>(file: &[u8]) -> NorPartition<Device<UNIT>> {
    let (device, range) = Device::with(file);
    NorPartition { device, range }
}

fn seekable(file: &[u8]) -> Seekable<Device<1>> {
    Seekable { file: Device { bytes: file.to_vec(), position: 0 }, size: file.len() as u64 }
}

impl embedded_storage::ReadStorage for Device<1> {
    type Error = NorFlashErrorKind;

    fn read(&mut self, at: u32, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.fetch(at, buf)
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const UNIT: usize> embedded_storage::nor_flash::ErrorType for Device<UNIT> {
    type Error = NorFlashErrorKind;
}

impl<const UNIT: usize> embedded_storage::nor_flash::ReadNorFlash for Device<UNIT> {
    const READ_SIZE: usize = UNIT;

    fn read(&mut self, at: u32, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.fetch(at, buf)
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const UNIT: usize> embedded_storage_async::nor_flash::ReadNorFlash for Device<UNIT> {
    const READ_SIZE: usize = UNIT;

    async fn read(&mut self, at: u32, buf: &mut [u8]) -> Result<(), Self::Error> {
        pause().await;
        self.fetch(at, buf)
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl embedded_io::ErrorType for Device<1> {
    type Error = ErrorKind;
}

impl embedded_io::Read for Device<1> {
    /// Gives at most a sector at a time.
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        let rest = &self.bytes[self.position..];
        let count = rest.len().min(buf.len()).min(512);
        buf[..count].copy_from_slice(&rest[..count]);
        self.position += count;
        Ok(count)
    }
}

impl embedded_io::Seek for Device<1> {
    fn seek(&mut self, to: SeekFrom) -> Result<u64, ErrorKind> {
        let SeekFrom::Start(position) = to else { return Err(ErrorKind::Unsupported) };
        self.position = position as usize;
        Ok(position)
    }
}

impl embedded_io_async::Read for Device<1> {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        pause().await;
        embedded_io::Read::read(self, buf)
    }
}

impl embedded_io_async::Seek for Device<1> {
    async fn seek(&mut self, to: SeekFrom) -> Result<u64, ErrorKind> {
        embedded_io::Seek::seek(self, to)
    }
}

/// Is pending once.
async fn pause() {
    let mut has_paused = false;
    poll_fn(
        |_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}

/// The original, which matches the header's hash.
fn decompress(storage: impl Storage) -> Result<Vec<u8>, Error> {
    let decoder = Decoder::open(storage)?;
    let (mut whole, scratch) = (vec![0; decoder.size() as usize], vec![0; decoder.scratch_len()]);
    decoder.with_scratch(scratch).decompress(&mut whole)?;
    Ok(whole)
}

async fn read_async(storage: impl AsyncStorage, buffer_len: usize) -> Result<Vec<u8>, Error> {
    let decoder = Decoder::open_async(Buffered::new(storage, vec![0; buffer_len])).await?;
    let (mut whole, scratch) = (vec![0; decoder.size() as usize], vec![0; decoder.scratch_len()]);
    let mut decoder = decoder.with_scratch(scratch);
    for (i, part) in whole.chunks_mut(5000).enumerate().rev() {
        decoder.read_at_async(part, 5000 * i as u64).await?;
    }
    Ok(whole)
}

#[test]
fn every_adapter_gives_the_original() {
    for file in [OPEN, FAST, PLAIN, BUNDLE, READS] {
        let (original, (device, range)) = (decompress(file).unwrap(), Device::with(file));
        for decoded in [
            decompress(Partition { device, range }),
            decompress(nor::<1>(file)),
            decompress(nor::<4>(file)),
            decompress(nor::<256>(file)),
            decompress(seekable(file)),
            block_on(read_async(nor::<1>(file), 32 << 10)),
            block_on(read_async(nor::<4>(file), 32 << 10)),
            block_on(read_async(seekable(file), 32 << 10)),
        ] {
            assert!(decoded.unwrap() == original);
        }
    }
}

#[test]
fn a_buffer_is_reused_and_grows_to_what_the_error_asks_for() {
    let mut len = 0;
    let decoded = loop {
        match block_on(read_async(seekable(FAST), len)) {
            Err(Error::ScratchSize { needed, given }) if needed > given => len = needed as usize,
            result => break result,
        }
    };
    assert!(decoded == decompress(FAST) && 0 < len && len < FAST.len());
}

#[test]
fn a_dropped_read_leaves_the_decoder_usable() {
    let original = decompress(OPEN).unwrap();
    for polls in 1..4 {
        let storage = Buffered::new(nor::<1>(OPEN), vec![0xA5; 32 << 10]);
        let decoder = block_on(Decoder::open_async(storage)).unwrap();
        let (mut decoder, mut out) = (decoder.with_scratch(vec![0; 256 << 10]), [0; 100]);
        {
            let mut read = pin!(decoder.read_at_async(&mut out, 500));
            for _ in 0..polls {
                assert!(read.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
            }
        }
        block_on(decoder.read_at_async(&mut out, 500)).unwrap();
        assert_eq!(out, original[500..600]);
    }
}

#[test]
fn a_member_is_found_and_read_through_a_small_buffer() {
    let (genome, mut out) = (include_bytes!("../../samples/genome.fa"), [0; 9000]);
    block_on(async {
        let decoder =
            Decoder::open_async(Buffered::new(nor::<4>(BUNDLE), [0; 8192])).await.unwrap();
        let scratch = vec![0xA5; decoder.scratch_len()];
        let mut decoder = decoder.with_scratch(scratch);
        assert_eq!(decoder.find_member_async("genome").await, Ok(None));
        let range = decoder.find_member_async("genome.fa").await.unwrap().unwrap();
        assert_eq!(range.end - range.start, genome.len() as u64);
        decoder.read_at_async(&mut out, range.start + 50_000).await.unwrap();
    });
    assert!(genome[50_000..].starts_with(&out));
}

#[test]
fn a_driver_keeps_its_error() {
    let too_long = || NorPartition { range: START..1 << 30, ..nor::<4>(OPEN) };
    let expected = Some(StorageError::Read(NorFlashErrorKind::OutOfBounds));
    assert_eq!(Decoder::open(too_long()).err(), expected);
    assert_eq!(block_on(Decoder::open_async(Buffered::new(too_long(), [0; 2048]))).err(), expected);
}

#[test]
fn floats_are_read_from_any_storage() {
    let read = |source: apexz_core::Source<'_>| {
        let mut row = [0f32; 30];
        Array::open(source)?.read(60, &mut row, &mut [0; 4096]).map(|()| row)
    };
    let expected = Ok(read(FLOATS.into()).unwrap());
    assert_eq!(nor::<4>(FLOATS).with_source(read), expected);
    assert_eq!(block_on(Buffered::new(nor::<4>(FLOATS), [0; 4096]).with_source(read)), expected);
}
