//! What the command, the bindings and the benchmarks share with this crate.
//!
//! **This module is outside the stability promise.** Anything in it may change in any release, so
//! depend on an exact version to use it. Its traits add methods to the public types.

pub use crate::archive::pipeline::{Channels, PipelineExt};
pub use crate::archive::plan::PlanExt;
pub use crate::cuda::StreamExt;
pub use crate::float::array::with_slack;
