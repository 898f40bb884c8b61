//! Recognises a file of tensors by its header.

use apexz_core::low_level::dense::is_valid_text;

use super::number;
use super::safetensors::{self, unusable};
use crate::dense::Tensor;
use crate::dense::member::{as_part, label};
use crate::float::npy;
use crate::io::signature::Signature;
use crate::sequence::record::quoted;
use crate::{Error, ReadAt, Result, memory};

/// The longest header that is parsed. It has room for over 100,000 tensors.
const MAX_HEADER_LEN: u64 = 16 << 20;

/// A safetensors or `.npy` file as its header describes it. The tensors follow that back to back.
#[derive(Debug, Default)]
pub struct Layout {
    /// The bytes before the first tensor.
    pub header: Vec<u8>,
    /// Each fits the label of a part. That of a `.npy` file has no name, and its axes as they are stored.
    pub tensors: Vec<Tensor>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

impl Layout {
    /// The bytes that [`recognise`](Self::recognise) needs of a file that starts with `head`.
    pub(crate) fn header_len(head: &[u8]) -> usize {
        let len = safetensors::header_len(head).or(npy::text_place(head).ok().map(|it| it.end));
        len.filter(|&len| len <= MAX_HEADER_LEN).unwrap_or(0) as usize
    }

    /// The layout of a file that starts with `sample`. It has no tensors unless the header is sound.
    pub(crate) fn recognise(sample: &[u8]) -> Result<Self> {
        match Self::parse(sample) {
            Err(Error::Invalid(why)) => {
                let is_meant = safetensors::header_len(sample).is_some();
                let warning = is_meant.then(|| format!("{why}; it is stored as plain bytes"));
                Ok(Self { warnings: Vec::from_iter(warning), ..Self::default() })
            }
            parsed => parsed,
        }
    }

    /// The layout of `file`. It is an error unless that is a header and exactly its tensors.
    pub fn of(file: &dyn ReadAt) -> Result<Self> {
        let size = file.size().map_err(Error::Read)?;
        let start = |len: usize| {
            let mut bytes = memory::zeroed(size.min(len.max(Signature::HEAD_LEN) as u64))?;
            file.read_exact_at(&mut bytes, 0).map(|()| bytes).map_err(Error::Read)
        };
        let layout = Self::parse(&start(Self::header_len(&start(0)?))?)?;
        let sizes = layout.tensors.iter().map(Tensor::size);
        match sizes.fold(layout.header.len() as u64, u64::saturating_add) {
            stated if stated == size => Ok(layout),
            stated => Err(Error::Invalid(format!(
                "its header describes a file of {stated} bytes, but it has {size}"
            ))),
        }
    }

    /// Whether `file` has a layout.
    pub fn is_sound(file: &dyn ReadAt) -> Result<bool> {
        match Self::of(file) {
            Err(Error::Invalid(_)) => Ok(false),
            found => found.map(|_| true),
        }
    }

    /// Each tensor with its start in the file.
    pub fn places(&self) -> impl Iterator<Item = (&Tensor, u64)> {
        self.tensors.iter().scan(self.header.len() as u64, |end, tensor| {
            Some((tensor, std::mem::replace(end, *end + tensor.size())))
        })
    }

    /// Leaves out the names that are `taken`.
    pub(crate) fn drop_names(&mut self, taken: impl Fn(&str) -> bool) -> Result<()> {
        for tensor in self.tensors.iter_mut().filter(|tensor| taken(tensor.name())) {
            self.warnings.push(nameless(tensor.name(), "the archive has a member of that name"));
            *tensor = Tensor::new("", tensor.element_type(), tensor.shape())?;
        }
        Ok(())
    }

    fn parse(sample: &[u8]) -> Result<Self> {
        let header = sample.get(..Self::header_len(sample)).filter(|header| !header.is_empty());
        let entries = match header {
            _ if safetensors::header_len(sample).is_none() => vec![array(sample)?],
            Some(header) => safetensors::parse(header)?.0,
            None => Err(unusable(Error::Invalid("its header is cut short or over 16 MiB".into())))?,
        };
        let mut layout = Self::default();
        memory::extend(&mut layout.header, header.unwrap_or_default())?;
        memory::reserve(&mut layout.tensors, entries.len())?;
        for (mut name, element_type, shape) in entries {
            if !is_valid_text(&name) {
                layout.warnings.push(nameless(&name, "it is too long, or has a control character"));
                name.clear();
            }
            as_part(&label(&name, Some((&element_type, &shape)))?)?;
            layout.tensors.push(Tensor::new(&name, &element_type, &shape)?);
        }
        Ok(layout)
    }
}

/// The array of a `.npy` file that starts with `sample`.
fn array(sample: &[u8]) -> Result<safetensors::Entry> {
    let npy::Dictionary { descr, big_endian, fortran_order, mut dims } =
        npy::Dictionary::of(sample)?;
    let element_type = number::element_type(npy::code_of(&descr), big_endian)
        .ok_or_else(|| Error::Invalid(format!("its type {descr:?} is no plain number")))?;
    if fortran_order {
        dims.reverse();
    }
    Ok((String::new(), element_type, dims))
}

fn nameless(name: &str, why: &str) -> String {
    format!("tensor {} is stored without its name: {why}", quoted(name.as_bytes()))
}
