//! The part of the CUDA driver that the codecs use, behind owning types.
//!
//! All work runs in the card's primary context, which the CUDA runtime uses too, so pointers and
//! streams pass freely between the two. Each call leaves the thread's current context as it was.

#![allow(unsafe_code)]

mod abi;
mod argument;
mod device;
mod driver;
mod growing;
mod kernel;
mod mailbox;
mod memory;
mod module;
mod pinned;
mod reader;
mod stream;

pub(crate) use abi::abi;
pub(crate) use argument::{Arguments, ConstPtr, Ptr};
pub use device::Device;
pub(crate) use growing::{Growing, GrowingPinned};
pub(crate) use kernel::{Grid, Kernel, WARP};
pub(crate) use mailbox::{Mailbox, Slots};
pub use memory::{DeviceBuffer, DeviceSlice, DeviceSliceMut};
pub(crate) use module::{Ptx, ptx};
pub use pinned::PinnedBuffer;
pub use reader::DeviceReader;
pub(crate) use stream::StreamId;
pub use stream::{Stream, StreamExt};
