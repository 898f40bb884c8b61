//! Device arrays. Each call runs on the card's own stream and has finished when it returns,
//! but for that in `queued`.

mod card;
mod contigs;
mod dlpack;
mod loader;
mod queued;
mod resident;
mod spares;
mod tensor;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use card::Card;
pub use contigs::ResidentContigs;
pub use loader::Loader;
pub use queued::queue_read;
pub use resident::Resident;
pub use tensor::Tensor;

/// The locks guard only memory that holds nothing between calls. Never wait for one with the GIL.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
