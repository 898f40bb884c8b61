//! `get --slice`, for an array in either container.

use std::io::Write;

use apexz::dense::field::{FloatType, npy_header};
use apexz::float::{Selection, Shape};

use super::inspect::Table;
use super::original::is_npy;
use crate::args::Get;
use crate::failure::About;
use crate::input::Origin;
use crate::output::Output;
use crate::{Failure, Result};

/// Writes the part that `text` names in the form that `args` ask for. `read` writes its values.
pub(super) fn write(
    (element, shape): (FloatType, &Shape),
    text: &str,
    origin: &Origin,
    args: &Get,
    read: impl FnOnce(&Selection, &mut dyn Write) -> apexz_gpu::Result<()>,
) -> Result<()> {
    let selection = Selection::parse(shape, text)
        .map_err(|why| Failure::usage(format!("cannot take '{text}' of dims {shape}: {why}")))?;
    let (name, mut output) = (&origin.name, Output::part(&args.output, origin)?);
    if args.floats.npy || args.output.path.as_deref().is_some_and(is_npy) {
        let header = npy_header(element, &selection.shape(), false).about(name)?;
        output.write_all(&header).map_err(Failure::write)?;
    } else if args.floats.text || output.is_terminal() {
        let columns = selection.shape().dims().last().copied().unwrap_or(1);
        read(&selection, &mut Table::new(&mut output, element, columns)).about(name)?;
        return output.commit();
    }
    read(&selection, &mut output).about(name)?;
    output.commit()
}
