//! Tensors as the members of an `.apz` archive.

use std::io::Write;

use apexz::dense::Writer;
use apexz::low_level::dense::tensors::{self, Metadata};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::archive::{Archive, Options};
use crate::cuda::{self, Card};
use crate::error::Result;
use crate::files::Output;
use crate::interrupt::detached;
use crate::labels::{Label, described};
use crate::memory::{Buffer, bytes_of};

/// A file's name, start and size, and its type and shape if it is an array.
type Listed<'a> = (&'a str, u64, u64, Option<(&'a str, &'a [u64])>);

/// Tensors that are compressed in one call.
#[derive(FromPyObject)]
pub enum Group {
    Host(Vec<(Label, Buffer)>),
    Device(Py<Card>, Vec<(Label, Py<cuda::Tensor>)>),
}

/// The files that the original is made of. That of an `.aet` archive is one.
#[pyfunction]
pub fn files_of(archive: &Archive) -> Vec<Listed<'_>> {
    let files = archive.0.files().iter();
    let files =
        files.map(|it| (it.name(), it.range().start, it.size(), it.element_type().zip(it.shape())));
    match files.len() {
        0 => vec![("", 0, archive.0.size(), None)],
        _ => files.collect(),
    }
}

/// The tensors of a safetensors `header` in the order of their values, and its metadata.
#[pyfunction]
pub fn parse_safetensors(header: &[u8]) -> Result<(Vec<Label>, Option<Metadata>)> {
    Ok(tensors::parse_safetensors(header)?)
}

/// Writes an archive of the tensors, which are a file if they have a `header`. Without `dst` it is
/// the result.
#[pyfunction]
#[pyo3(signature = (options, header, groups, dst))]
pub fn write_tensors<'py>(
    py: Python<'py>,
    options: &Options,
    header: Option<Buffer>,
    groups: Vec<Group>,
    dst: Option<&mut Output>,
) -> Result<Option<Bound<'py, PyBytes>>> {
    let (mut bytes, is_result) = (Vec::new(), dst.is_none());
    let output: &mut (dyn Write + Send) = match dst {
        Some(dst) => dst,
        None => &mut bytes,
    };
    detached(py, || -> Result<_> {
        let mut writer = Writer::new(output, &options.0)?;
        let add_all = |writer: &mut Writer<_>| groups.iter().try_for_each(|it| it.add_to(writer));
        match &header {
            Some(header) => writer.add_file("", header.bytes(), add_all)?,
            None => add_all(&mut writer)?,
        }
        Ok(writer.finish()?)
    })?;
    Ok(is_result.then(|| bytes_of(py, &bytes)).transpose()?)
}

impl Group {
    fn add_to(&self, writer: &mut Writer<impl Write + Send>) -> Result<()> {
        match self {
            Self::Host(tensors) => writer.add_tensors(&described(tensors, |it| Ok(it.bytes()))?)?,
            Self::Device(card, tensors) => card.get().add_tensors(writer, tensors)?,
        };
        Ok(())
    }
}
