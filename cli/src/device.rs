//! Choosing between the CPU and a GPU.

use apexz_gpu::{Device, Stream};
use clap::ValueEnum;

use crate::{Failure, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Choice {
    /// A GPU if there is one and the job is large enough to gain from it
    #[default]
    Auto,
    /// The CPU
    Cpu,
    /// The first CUDA device; an error if there is none
    Gpu,
}

impl Choice {
    /// A stream on the GPU, or `None` for the CPU. `gpu_wins` is the job's own estimate, start-up
    /// and transfers included.
    pub(crate) fn open(self, gpu_wins: bool) -> Result<Option<Stream>> {
        let open = || Stream::new(&Device::open(0)?);
        match self {
            Self::Gpu => open().map(Some).map_err(|error| Failure::usage(error.to_string())),
            Self::Auto if gpu_wins => Ok(open().ok()),
            Self::Auto | Self::Cpu => Ok(None),
        }
    }

    /// Refuses a GPU for compression to `.aet`.
    pub(crate) fn require_cpu(self) -> Result<()> {
        match self.open(false)? {
            Some(_) => {
                Err(Failure::usage("only the CPU writes .aet: write .apz, or drop --device gpu"))
            }
            None => Ok(()),
        }
    }
}
