//! Describes a new dataset in the filter's parameters.

use std::ffi::c_int;

use apexz::Result;

use crate::library::{Id, Library, Stage};
use crate::parameters::{Floats, Layout, Settings, invalid};

/// The number of the filter. It is from the range that is left to unregistered filters.
pub const ID: c_int = 41726;
const SHUFFLE: c_int = 2;

/// Completes the filter's parameters in the creation `properties`, or refuses the dataset.
pub(crate) fn describe(hdf5: &Library, properties: Id, datatype: Id) -> Result<()> {
    let pipeline = hdf5.pipeline(properties)?;
    let is_ours = |stage: &&Stage| stage.id == ID;
    let [own] = pipeline.iter().filter(is_ours).collect::<Vec<_>>()[..] else {
        return invalid("a dataset can have the filter only once");
    };
    let before: Vec<c_int> =
        pipeline.iter().take_while(|it| !is_ours(it)).map(|it| it.id).collect();
    let keeps_values = matches!(before[..], [] | [SHUFFLE]);

    // A copy of a dataset comes with the description of its source, which is replaced.
    let mut settings = Settings::parse(&own.words)?;
    let mut floats = None;
    if settings.lossy.is_some()
        && let Some(found @ (element, is_big_endian)) = hdf5.float_type(datatype)?
    {
        if !keeps_values {
            return invalid(format!(
                "an error bound needs the values themselves, but the filters {before:?} come first: \
                 only shuffle (2) may"
            ));
        }
        settings.adopt_fill(hdf5.fill(properties, datatype, found)?, element)?;
        floats = Some(Floats { element, is_big_endian, is_shuffled: !before.is_empty() });
    }
    let size = if keeps_values { hdf5.size(datatype)? } else { 0 };
    let words = settings.words(&Layout { floats, size, dims: hdf5.chunk_dims(properties)? })?;
    hdf5.modify(properties, &Stage { words, ..*own })
}
