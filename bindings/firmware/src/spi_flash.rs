//! A stand-in for a serial flash chip and its driver.

use apexz_core::storage::NorPartition;
use embedded_storage::nor_flash::{ErrorType, NorFlashErrorKind, ReadNorFlash};

/// A chip that is read in whole words, through calls. It is erased past its content.
#[derive(Default)]
pub struct SpiFlash {
    pub content: &'static [u8],
    /// The address of a byte with one bit stuck the wrong way.
    pub worn: Option<usize>,
    pub is_unplugged: bool,
    /// The bytes that have crossed the bus.
    pub traffic: usize,
}

const CAPACITY: u32 = 1 << 20;

/// A partition need not end where its archive does.
pub fn on_chip(device: SpiFlash) -> NorPartition<SpiFlash> {
    NorPartition { device, range: 0..CAPACITY }
}

impl ErrorType for SpiFlash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for SpiFlash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, address: u32, buf: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        embedded_storage::nor_flash::check_read(self, address, buf.len())?;
        if self.is_unplugged {
            return Err(NorFlashErrorKind::Other);
        }
        self.traffic += buf.len();
        for (byte, at) in buf.iter_mut().zip(address as usize..) {
            *byte = self.content.get(at).unwrap_or(&0xFF) ^ u8::from(self.worn == Some(at));
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        CAPACITY as usize
    }
}
