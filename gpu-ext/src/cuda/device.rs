//! A card and its primary context.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::sync::Arc;

use super::driver::{self, Driver, Handle, call};
use super::module::Modules;
use crate::error::{Error, Result};

/// The oldest compute capability that the kernels are built for.
const MIN_CAPABILITY: (u32, u32) = (7, 5);
/// CUDA 12.0, whose driver is the first to read the embedded PTX.
const MIN_DRIVER: i32 = 12_000;

/// One GPU. Clones are cheap, and share the loaded kernels.
#[derive(Clone, Debug)]
pub struct Device(Arc<Card>);

#[derive(Debug)]
struct Card {
    ordinal: u32,
    raw: c_int,
    context: Handle,
    name: String,
    capability: (u32, u32),
    multiprocessors: u32,
    max_shared_memory: u32,
    modules: Modules,
}

impl Device {
    /// Opens the card with this number, as the CUDA runtime counts them.
    pub fn open(ordinal: u32) -> Result<Self> {
        let count = start_driver()?;
        if ordinal >= count {
            return Err(Error::Unavailable(format!("there is no card {ordinal}, of {count}")));
        }
        let (mut raw, mut name) = (0, [0u8; 256]);
        // SAFETY: the driver is loaded, and writes at most the stated length of the name.
        unsafe {
            call!(cuDeviceGet(&mut raw, ordinal as i32))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, raw))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let read = |attribute| {
            let mut value = 0;
            // SAFETY: the driver gave out `raw`.
            unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, raw)) }?;
            Ok::<_, Error>(value as u32)
        };
        let capability @ (major, minor) = (
            read(driver::DEVICE_COMPUTE_CAPABILITY_MAJOR)?,
            read(driver::DEVICE_COMPUTE_CAPABILITY_MINOR)?,
        );
        if capability < MIN_CAPABILITY {
            let why = format!("{name} has compute capability {major}.{minor}, below 7.5");
            return Err(Error::Unavailable(why));
        }
        let multiprocessors = read(driver::DEVICE_MULTIPROCESSOR_COUNT)?;
        let max_shared_memory = read(driver::DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let mut context = Handle::NULL;
        // SAFETY: the driver gave out `raw`; `Card::drop` releases the context.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, raw)) }?;
        Ok(Self(Arc::new(Card {
            ordinal,
            raw,
            context,
            name: name.into_owned(),
            capability,
            multiprocessors,
            max_shared_memory,
            modules: Modules::default(),
        })))
    }

    /// The number of the card that this thread has chosen through `cudaSetDevice`, or else 0.
    pub fn current_ordinal() -> Result<u32> {
        start_driver()?;
        let mut raw = 0;
        // SAFETY: the driver is loaded. The call fails where the thread has no context.
        Ok(unsafe { call!(cuCtxGetDevice(&mut raw)) }.map_or(0, |()| raw as u32))
    }

    /// The card's number.
    pub fn ordinal(&self) -> u32 {
        self.0.ordinal
    }

    /// The card's product name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The card's compute capability: major and minor.
    pub fn compute_capability(&self) -> (u32, u32) {
        self.0.capability
    }

    /// The bytes of device memory that are free now.
    pub fn free_memory(&self) -> Result<u64> {
        let _context = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: a context is current.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free as u64)
    }

    /// Waits until the work of all streams has finished.
    pub fn synchronize(&self) -> Result<()> {
        let _context = self.enter()?;
        // SAFETY: a context is current.
        unsafe { call!(cuCtxSynchronize()) }
    }

    /// How many streaming multiprocessors the card has.
    pub(crate) fn multiprocessors(&self) -> u32 {
        self.0.multiprocessors
    }

    /// The most shared memory that one block can have, in bytes.
    pub(crate) fn max_shared_memory(&self) -> u32 {
        self.0.max_shared_memory
    }

    pub(super) fn modules(&self) -> &Modules {
        &self.0.modules
    }

    pub(super) fn enter(&self) -> Result<Entered> {
        self.0.enter()
    }

    /// Runs a destructor in the context. It has no one to report a failure to.
    pub(super) fn release(&self, destroy: impl FnOnce() -> Result<()>) {
        let _ = self.enter().and_then(|_context| destroy());
    }
}

impl Card {
    fn enter(&self) -> Result<Entered> {
        // SAFETY: the card keeps its context alive.
        unsafe { call!(cuCtxPushCurrent_v2(self.context)) }?;
        Ok(Entered(PhantomData))
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        if let Ok(_context) = self.enter() {
            // SAFETY: each `Kernel` holds the card, so none is left.
            unsafe { self.modules.unload() };
        }
        // SAFETY: balances the retain in `Device::open`.
        let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.raw)) };
    }
}

/// Keeps a context current on this thread while it lives.
pub(super) struct Entered(PhantomData<*const ()>);

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: balances the push in `Card::enter`; `Entered` is not `Send`.
        let _ = unsafe { call!(cuCtxPopCurrent_v2(&mut { Handle::NULL })) };
    }
}

/// Loads the driver and counts the cards.
fn start_driver() -> Result<u32> {
    Driver::get()?;
    let (mut version, mut count) = (0, 0);
    // SAFETY: these calls only write the integers that they are given.
    let started = unsafe {
        call!(cuInit(0))
            .and_then(|()| call!(cuDriverGetVersion(&mut version)))
            .and_then(|()| call!(cuDeviceGetCount(&mut count)))
    };
    started.map_err(|error| Error::Unavailable(error.to_string()))?;
    if version < MIN_DRIVER {
        return Err(Error::Unavailable("the NVIDIA driver is older than version 525".into()));
    }
    Ok(count as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_card_or_driver_is_an_error() {
        let error = Device::open(u32::MAX).unwrap_err();
        assert!(error.to_string().starts_with("no usable GPU: "), "{error}");
    }
}
