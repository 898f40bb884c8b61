//! The workspace and the device calls of `fsz/fsz.h`.

use std::ffi::c_int;

use apexz::float::Element;
use apexz_gpu::float::{Decoder, DeviceArray, Encoder};
use apexz_gpu::low_level::with_slack;
use apexz_gpu::{Device, DeviceSlice, DeviceSliceMut, Stream};

use super::status::{
    Failure, Sizes, check, fsz_make_result, fsz_max_compressed_bytes, options, status,
};
use crate::card::{self, RawStream};
use crate::caught;

/// `fsz_workspace_t`.
struct Workspace {
    device: Device,
    capacity: usize,
    encoder: Encoder,
    decoder: Decoder,
}

#[unsafe(no_mangle)]
extern "C" fn fsz_workspace_create(out: Option<&mut *mut Workspace>, capacity: usize) -> c_int {
    status(|| {
        let out = out.ok_or(Failure::InvalidArgument)?;
        *out = std::ptr::null_mut();
        if capacity == 0 {
            return Err(Failure::InvalidArgument);
        }
        let device = card::current()?;
        let (mut encoder, mut decoder) = (Encoder::new(&device)?, Decoder::new(&device)?);
        encoder.reserve(capacity)?;
        decoder.reserve(capacity)?;
        *out = Box::into_raw(Box::new(Workspace { device, capacity, encoder, decoder }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn fsz_workspace_destroy(workspace: Option<Box<Workspace>>) {
    caught(|| drop(workspace));
}

#[unsafe(no_mangle)]
extern "C" fn fsz_workspace_capacity(workspace: Option<&Workspace>) -> usize {
    workspace.map_or(0, |workspace| workspace.capacity)
}

macro_rules! export {
    ($F:ty, $compress:ident, $decompress:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $compress(
            values: *const $F,
            out: *mut u8,
            count: usize,
            bound: $F,
            workspace: Option<&mut Workspace>,
            stream: RawStream,
            sizes: Option<&mut Sizes>,
        ) -> c_int {
            status(|| {
                let sizes = sizes.ok_or(Failure::InvalidArgument)?;
                // SAFETY: `fsz.h` asks for `count` values, and `fsz_max_compressed_bytes` of room.
                *sizes = unsafe { compress(values, out, count, bound.into(), workspace, stream) }?;
                Ok(())
            })
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $decompress(
            out: *mut $F,
            payload: *const u8,
            count: usize,
            bound: $F,
            sizes: Option<&Sizes>,
            workspace: Option<&mut Workspace>,
            stream: RawStream,
        ) -> c_int {
            status(|| {
                let sizes = sizes.filter(|&&s| s == fsz_make_result(count, s.payload_len));
                let len = sizes.ok_or(Failure::InvalidArgument)?.payload_len;
                // SAFETY: `fsz.h` asks for room for `count` values, and `sizes` gives the payload's.
                unsafe { decompress(out, payload, len, count, bound.into(), workspace, stream) }
            })
        }
    };
}
export!(f32, fsz_compress, fsz_decompress);
export!(f64, fsz_compress_f64, fsz_decompress_f64);

/// # Safety
///
/// The pointers must be null or device memory: `count` values, and room for the most that they
/// take. The stream must be one of the card that [`device_for`] gives.
unsafe fn compress<F: Element>(
    values: *const F,
    out: *mut u8,
    count: usize,
    bound: f64,
    workspace: Option<&mut Workspace>,
    stream: RawStream,
) -> Result<Sizes, Failure> {
    check(count, bound)?;
    if values.is_null() || out.is_null() {
        return Err(Failure::InvalidArgument);
    }
    let device = device_for(workspace.as_deref(), count)?;
    // SAFETY: neither pointer is null, as checked above, and `device_for` gave the card.
    let (stream, values, out) = unsafe {
        (
            Stream::from_raw(&device, stream),
            DeviceSlice::<F>::from_raw(values as u64, count),
            DeviceSliceMut::from_raw(out as u64, fsz_max_compressed_bytes(count)),
        )
    };
    let encoder = match workspace {
        Some(workspace) => &mut workspace.encoder,
        None => &mut Encoder::new(&device)?,
    };
    Ok(fsz_make_result(count, encoder.compress(&stream, values, &options(bound), out)?))
}

/// # Safety
///
/// The pointers must be null or device memory: room for `count` values, and `len` bytes. The
/// stream must be one of the card that [`device_for`] gives.
unsafe fn decompress<F: Element>(
    out: *mut F,
    payload: *const u8,
    len: usize,
    count: usize,
    bound: f64,
    workspace: Option<&mut Workspace>,
    stream: RawStream,
) -> Result<(), Failure> {
    check(count, bound)?;
    if out.is_null() || payload.is_null() {
        return Err(Failure::InvalidArgument);
    }
    // SAFETY: neither pointer is null, as checked above, so both are device memory.
    let (payload, out) = unsafe {
        (DeviceSlice::from_raw(payload as u64, len), DeviceSliceMut::from_raw(out as u64, count))
    };
    let array = with_slack(DeviceArray::bare(payload, F::TYPE, count as u64, bound)?);
    let device = device_for(workspace.as_deref(), count)?;
    // SAFETY: `device_for` gave the card that the stream must be of.
    let stream = unsafe { Stream::from_raw(&device, stream) };
    Ok(match workspace {
        Some(workspace) => workspace.decoder.enqueue::<F>(&stream, &array, out),
        None => Decoder::new(&device)?.decompress::<F>(&stream, &array, out),
    }?)
}

/// The card for a call on `count` values.
fn device_for(workspace: Option<&Workspace>, count: usize) -> Result<Device, Failure> {
    match workspace {
        Some(workspace) if count > workspace.capacity => Err(Failure::WorkspaceTooSmall),
        Some(workspace) => Ok(workspace.device.clone()),
        None => Ok(card::current()?),
    }
}
