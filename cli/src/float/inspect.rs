//! `verify` and `info` on a float file.

use apexz::ReadOptions;
use apexz::dense::field::FloatType;
use apexz::float::{ElementType, Header, Shape};
use apexz::low_level::float::{ArrayExt, HeaderExt, as_typed};

use crate::args::{Info, Verify};
use crate::input::Stored;
use crate::report::Report;
use crate::{Failure, Result, damage};

/// Returns the verdict on a sound file.
pub(crate) fn verify(stored: &Stored, args: &Verify) -> Result<&'static str> {
    let name = &stored.origin.name;
    let array = stored.array(&ReadOptions::new().threads(args.threads))?;
    let (header, is_verified) = (array.header(), array.promise().is_some());
    match array.verify() {
        Ok(()) if is_verified => Ok("ok"),
        Ok(()) => Ok("ok, as far as can be told without checksums"),
        Err(error) => {
            let size = header.shape.len() * header.element.size() as u64;
            Err(damage::verdict(error, name, || array.damaged_ranges(), size, is_verified))
        }
    }
}

pub(crate) fn info(stored: &Stored, args: &Info) -> Result<()> {
    let name = &stored.origin.name;
    if args.sequences || args.members {
        let asked = if args.members { "members" } else { "sequences" };
        return Err(Failure::usage(format!("{name} holds an array of floats, not {asked}")));
    }
    let size = stored.size()?;
    let array = stored.array(&ReadOptions::new())?;
    let (header, promise) = (array.header(), array.promise());
    let trailer_size =
        array.layout().trailer().map_or(0, |trailer| trailer.end() - trailer.start());
    let fill = promise.and_then(|promise| promise.fill).map(|fill| as_typed(header.element, fill));
    describe(header, size)
        .with("bound", promise.map(|promise| promise.bound))
        .with("stored_bound", header.stored_bound)
        .with("fill", fill)
        .with("trailer_bytes", trailer_size)
        .with("regions", if promise.is_some() { "verified" } else { "unverified" })
        .with("core_features", [""; 0].as_slice())
        .with("core_scratch_bytes", header.scratch_len())
        .with_scratch(0, header.scratch_len() as u64)
        .list(args.json)
}

/// What `info` and `bench` both say of a file of `size` bytes.
pub(super) fn describe(header: &Header, size: u64) -> Report {
    let format = format!("FSZ version {}", header.format_version());
    let report = Report::default().with("codec", "float").with("format", format);
    describe_array(report, header.element, &header.shape)
        .with_sizes(header.shape.len() * header.element.size() as u64, size)
}

pub(crate) fn describe_array(report: Report, element: impl ToString, shape: &Shape) -> Report {
    report
        .with("type", element.to_string())
        .with("dims", shape.dims())
        .with("order", if shape.is_fortran_order() { "Fortran" } else { "C" })
}

/// `fill` without the digits that widening it has added.
pub(super) fn fill_as_typed(element: FloatType, fill: f64) -> f64 {
    if element == FloatType::F64 { fill } else { as_typed(ElementType::F32, fill) }
}
