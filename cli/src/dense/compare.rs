//! `verify --original`: each field keeps its promise, and all else is exact.

use std::path::Path;

use apexz::ReadAt;
use apexz::dense::Tensor;
use apexz::dense::field::Input;
use apexz::low_level::Container;
use apexz::low_level::dense::tensors::{Layout, Section};
use apexz::low_level::io::Signature;
use apexz::low_level::sequence::quoted;

use super::tensors::has_field;
use super::verify::verify;
use crate::args::Verify;
use crate::failure::About;
use crate::float::field;
use crate::input::{Archive, Original, Stored};
use crate::{Failure, Result};

/// The bytes that are compared at a time.
const PIECE: u64 = 8 << 20;

/// Like [`verify`], and holds the archive against its `original`. Returns the line for a sound file.
pub(crate) fn verify_against(stored: &Stored, original: &Path, args: &Verify) -> Result<String> {
    let name = &stored.origin.name;
    if stored.container()? != Container::Dense {
        return Err(Failure::usage(format!("{name} is no .apz archive, which --original needs")));
    }
    verify(stored, args)?;
    let archive = stored.archive_quietly(&args.options())?;
    let member = args.member.as_ref().map(|member| archive.member(member)).transpose();
    let archive = &member.about(name)?.unwrap_or(archive);
    let original = Original::open(original, false)?;
    let has_tensors = original.signature == Some(Signature::Safetensors);
    if !has_tensors && has_field(archive) {
        return Ok(format!("{name}: {}", field::verify(archive, name, original)?));
    }
    if archive.files().len() > 1 && archive.files().iter().any(|file| !file.name().is_empty()) {
        return Err(Failure::usage(format!(
            "{name} holds several files: choose one with --member"
        )));
    }
    let (other, file) = (&original.origin.name.clone(), &*original.into_storage()?);
    let pair = Pair { archive, name, file, other, size: file.size().about(other)? };
    let verdict = match has_tensors && Layout::is_sound(file).about(other)? {
        true => pair.by_tensor()?,
        false => pair.by_byte()?,
    };
    Ok(format!("{name}: ok: {verdict}"))
}

/// An archive and the file of `size` bytes that it is held against, each with its name.
struct Pair<'a> {
    archive: &'a Archive,
    name: &'a str,
    file: &'a dyn ReadAt,
    other: &'a str,
    size: u64,
}

impl Pair<'_> {
    fn by_byte(&self) -> Result<String> {
        self.require(self.archive.size() == self.size, "the size")?;
        self.require(self.is_same(0, 0, self.size)?, "the content")?;
        Ok("every byte is exact".into())
    }

    /// The file is safetensors, and the archive all of it or one of its tensors.
    fn by_tensor(&self) -> Result<String> {
        let layout = Layout::of(self.file).about(self.other)?;
        let is_whole = self.archive.size() == self.size;
        let errors = match self.archive.files() {
            [only] if only.shape().is_some() && !is_whole => {
                let found = layout.places().find(|(tensor, _)| tensor.name() == only.name());
                let (tensor, start) = found.ok_or_else(|| {
                    Failure::usage(format!("{} has no tensor named '{}'", self.other, only.name()))
                })?;
                self.require(only.size() == tensor.size(), &called(tensor))?;
                vec![self.tensor(tensor, 0, start)?]
            }
            _ => {
                let header_len = layout.header.len() as u64;
                self.require(is_whole && self.is_same(0, 0, header_len)?, "the header")?;
                let errors = layout.places().map(|(it, start)| self.tensor(it, start, start));
                errors.collect::<Result<_>>()?
            }
        };
        let (fields, all) = (errors.iter().flatten().count(), errors.len());
        Ok(match errors.into_iter().flatten().reduce(f64::max) {
            None => "every tensor is exact".into(),
            Some(most) => format!(
                "{fields} of {all} tensors keep their bounds and the rest are exact; the largest error is {most:.3e}"
            ),
        })
    }

    /// Checks a tensor that lies at `stored` in the archive's original, and at `start` in the file.
    /// Returns its largest error if it is a field.
    fn tensor(&self, tensor: &Tensor, stored: u64, start: u64) -> Result<Option<f64>> {
        let member =
            self.archive.member(tensor.name()).ok().filter(|it| it.size() == tensor.size());
        let array = member.as_ref().map(Archive::field).transpose().about(self.name)?.flatten();
        let Some((promise, array)) = array.and_then(|it| Some((it.promise()?, it))) else {
            self.require(self.is_same(stored, start, tensor.size())?, &called(tensor))?;
            return Ok(None);
        };
        let values = Section::new(self.file, start..start + tensor.size());
        let input = Input::raw(&values, array.header().element).about(self.other)?;
        let found = array.compare(input).about(self.name)?;
        field::verdict(&found, Some(promise), &format!("{}: {}", self.name, called(tensor)))?;
        Ok(Some(found.max_error))
    }

    fn is_same(&self, stored: u64, start: u64, len: u64) -> Result<bool> {
        for at in (0..len).step_by(PIECE as usize) {
            let [mut ours, mut theirs] = [0; 2].map(|_| vec![0; PIECE.min(len - at) as usize]);
            self.archive.read_at(&mut ours, stored + at).about(self.name)?;
            self.file.read_exact_at(&mut theirs, start + at).about(self.other)?;
            if ours != theirs {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn require(&self, is_same: bool, what: &str) -> Result<()> {
        let Self { name, other, .. } = self;
        let differs = || Failure::damage(format!("{name}: {what} differs from that in {other}"));
        is_same.then_some(()).ok_or_else(differs)
    }
}

fn called(tensor: &Tensor) -> String {
    format!("tensor {}", quoted(tensor.name().as_bytes()))
}
