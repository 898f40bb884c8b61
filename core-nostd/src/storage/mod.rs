//! Storage that a decoder owns: a driver that may need `&mut self`, and that has errors of its own.
//!
//! | feature | adds |
//! |---|---|
//! | none | [`Storage`] |
//! | `async` | `AsyncStorage`, and `Buffered` to decode from it |
//! | `embedded-storage` | `NorPartition` and `Partition`, over `ReadNorFlash` and `ReadStorage` |
//! | `embedded-io` | `Seekable`, over `Read` and `Seek` |
//! | `embedded-storage-async`, `embedded-io-async` | `NorPartition` and `Seekable` over the async traits |

#[cfg(feature = "async")]
mod asynchronous;
mod blocking;
#[cfg(feature = "embedded-storage")]
mod flash;
#[cfg(feature = "embedded-io")]
mod io;

#[cfg(feature = "async")]
pub use asynchronous::{AsyncStorage, Buffered};
pub use blocking::{Storage, StorageError};
#[cfg(feature = "embedded-storage")]
pub use flash::{NorPartition, Partition};
#[cfg(feature = "embedded-io")]
pub use io::Seekable;
