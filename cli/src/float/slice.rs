//! `get --slice`, for an array in either container.

use std::io::Write;

use apexz::float::{Selection, Shape};
use apexz::low_level::dense::tensors::npy_header;

use super::original::is_npy;
use super::text::Table;
use crate::args::Get;
use crate::failure::About;
use crate::input::Origin;
use crate::output::Output;
use crate::{Failure, Result};

/// Writes the part that `text` names in the form that `args` ask for. `read` writes its elements,
/// which are little-endian and have this type and length.
pub(crate) fn write(
    (element, shape): ((&str, usize), &Shape),
    text: &str,
    origin: &Origin,
    args: &Get,
    read: impl FnOnce(&Selection, &mut dyn Write) -> apexz_gpu::Result<()>,
) -> Result<()> {
    let selection = Selection::parse(shape, text)
        .map_err(|why| Failure::usage(format!("cannot take '{text}' of dims {shape}: {why}")))?;
    let (name, mut output) = (&origin.name, Output::part(&args.output, origin)?);
    if args.floats.npy || args.output.path.as_deref().is_some_and(is_npy) {
        let header = npy_header(element.0, &selection.shape()).about(name)?;
        output.write_all(&header).map_err(Failure::write)?;
    } else if args.floats.text || output.is_terminal() {
        let columns = selection.shape().dims().last().copied().unwrap_or(1);
        read(&selection, &mut Table::new(&mut output, element, columns)).about(name)?;
        return output.commit();
    }
    read(&selection, &mut output).about(name)?;
    output.commit()
}
