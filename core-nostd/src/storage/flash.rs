//! Adapters for the traits of `embedded-storage`.

use core::ops::Range;

use embedded_storage::ReadStorage;
use embedded_storage::nor_flash::ReadNorFlash;

use super::Storage;

/// The addresses of a `ReadStorage` where a file begins, and within which it ends.
#[derive(Debug)]
pub struct Partition<D> {
    /// The driver.
    pub device: D,
    /// The addresses.
    pub range: Range<u32>,
}

impl<D: ReadStorage> Storage for Partition<D> {
    type Error = D::Error;

    fn size(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start).into()
    }

    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), D::Error> {
        self.device.read(self.range.start + offset as u32, buf)
    }
}

/// The same for a `ReadNorFlash`. Reads are widened to its `READ_SIZE`, which must divide 256.
#[derive(Debug)]
pub struct NorPartition<D> {
    /// The driver.
    pub device: D,
    /// The addresses.
    pub range: Range<u32>,
}

/// Drivers that read whole words tend to ask for an aligned buffer too.
#[repr(align(8))]
struct Bounce([u8; BOUNCE_LEN]);

const BOUNCE_LEN: usize = 256;

/// Cuts `buf`, which is read from `address`, into parts that fit a [`Bounce`] when widened to whole
/// `unit`s. Each comes with the address and the length to read, and the bytes to skip of that.
fn widened(
    mut address: u32,
    mut buf: &mut [u8],
    unit: usize,
) -> impl Iterator<Item = (u32, usize, usize, &mut [u8])> {
    core::iter::from_fn(move || {
        let skip = (address % unit as u32) as usize;
        let part = buf
            .split_off_mut(..buf.len().min(BOUNCE_LEN - skip))
            .filter(|part| !part.is_empty())?;
        let start = address - skip as u32;
        address += part.len() as u32;
        Some((start, (skip + part.len()).next_multiple_of(unit), skip, part))
    })
}

macro_rules! nor_partition {
    ($storage:path, $flash:path $(, $async:ident $await:ident)?) => {
        impl<D: $flash> $storage for NorPartition<D> {
            type Error = D::Error;

            fn size(&self) -> u64 {
                self.range.end.saturating_sub(self.range.start).into()
            }

            $($async)? fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), D::Error> {
                const { assert!(BOUNCE_LEN.is_multiple_of(D::READ_SIZE)) };
                let address = self.range.start + offset as u32;
                if D::READ_SIZE == 1 {
                    return self.device.read(address, buf)$(.$await)?;
                }
                let mut bounce = Bounce([0; BOUNCE_LEN]);
                for (start, len, skip, part) in widened(address, buf, D::READ_SIZE) {
                    self.device.read(start, &mut bounce.0[..len])$(.$await)??;
                    part.copy_from_slice(&bounce.0[skip..][..part.len()]);
                }
                Ok(())
            }
        }
    };
}
nor_partition!(Storage, ReadNorFlash);
#[cfg(feature = "embedded-storage-async")]
nor_partition!(super::AsyncStorage, embedded_storage_async::nor_flash::ReadNorFlash, async await);
