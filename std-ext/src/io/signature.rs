//! Tells common file formats by their first bytes, to catch input that is not what its user thinks.

use std::fmt;

use crate::Codec;

/// A format that a file is recognised to have. It displays as in "this is *gzip data*".
///
/// ```
/// use apexz::low_level::io::Signature;
///
/// let signature = Signature::detect(b"CDF\x01\0\0\0\0").unwrap();
/// assert_eq!(signature.to_string(), "a netCDF file");
/// assert!(!signature.is_compressed());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signature {
    /// gzip, or BGZF.
    Gzip,
    /// Zstandard.
    Zstd,
    /// xz.
    Xz,
    /// bzip2.
    Bzip2,
    /// An LZ4 frame.
    Lz4,
    /// One of our own files.
    Apexz,
    /// A zip file, which NumPy's `.npz` and PyTorch's checkpoints are.
    Zip,
    /// NumPy's `.npy`.
    Npy,
    /// Classic netCDF.
    NetCdf,
    /// HDF5, which netCDF-4 is.
    Hdf5,
    /// safetensors.
    Safetensors,
    /// Another format with a header, such as FITS or TIFF, by its usual name.
    Other(&'static str),
}

const MAGICS: &[(&[u8], Signature)] = &[
    (b"\x1F\x8B\x08", Signature::Gzip),
    (b"\x28\xB5\x2F\xFD", Signature::Zstd),
    (b"\xFD7zXZ\0", Signature::Xz),
    (b"\x04\x22\x4D\x18", Signature::Lz4),
    (b"PK\x03\x04", Signature::Zip),
    (b"\x93NUMPY", Signature::Npy),
    (b"CDF\x01", Signature::NetCdf),
    (b"CDF\x02", Signature::NetCdf),
    (b"CDF\x05", Signature::NetCdf),
    (b"\x89HDF\r\n\x1A\n", Signature::Hdf5),
    (b"\x0E\x03\x13\x01", Signature::Other("HDF4")),
    (b"GRIB", Signature::Other("GRIB")),
    (b"GGUF", Signature::Other("GGUF")),
    (b"SIMPLE  =", Signature::Other("FITS")),
    (b"MATLAB ", Signature::Other("MATLAB")),
    (b"II*\0", Signature::Other("TIFF")),
    (b"MM\0*", Signature::Other("TIFF")),
    (b"PAR1", Signature::Other("Parquet")),
    (b"ARROW1", Signature::Other("Arrow")),
];

impl Signature {
    /// The first bytes of a file that [`detect`](Self::detect) needs.
    pub const HEAD_LEN: usize = 64;

    /// The format of a file that starts with `head`, if it is one that we know.
    pub fn detect(head: &[u8]) -> Option<Self> {
        match head {
            _ if Codec::detect(head).is_some() => Some(Self::Apexz),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Some(Self::Bzip2),
            // The length of a JSON header, and its start.
            [_, _, _, _, 0, 0, 0, 0, b'{', b'"' | b'}' | b' ' | b'\t' | b'\n' | b'\r', ..] => {
                Some(Self::Safetensors)
            }
            _ => MAGICS.iter().find(|(magic, _)| head.starts_with(magic)).map(|found| found.1),
        }
    }

    /// The compressed format that a file name with this extension promises.
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "gz" | "bgz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            "xz" => Some(Self::Xz),
            "bz2" => Some(Self::Bzip2),
            "lz4" => Some(Self::Lz4),
            _ => None,
        }
    }

    /// Whether it is a compressor's output, which hardly shrinks again and hides its sequences.
    pub fn is_compressed(self) -> bool {
        matches!(self, Self::Gzip | Self::Zstd | Self::Xz | Self::Bzip2 | Self::Lz4 | Self::Apexz)
    }

    /// What to do instead of compressing such a file as if it were nothing but floats.
    pub fn float_advice(self) -> &'static str {
        match self {
            _ if self.is_compressed() => "unpack it first",
            Self::Npy => "compress it as a NumPy file",
            Self::Safetensors => "write .apz, which holds each of its tensors to the bound",
            Self::NetCdf | Self::Hdf5 => {
                "apexz.xarray.encoding in Python, or the HDF5 filter, bounds its variables and keeps its format"
            }
            _ => "save each array as a .npy file first, or compress it without a bound",
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gzip => "gzip data",
            Self::Zstd => "zstd data",
            Self::Xz => "xz data",
            Self::Bzip2 => "bzip2 data",
            Self::Lz4 => "LZ4 data",
            Self::Apexz => "an .apz, .aet or .fsz file",
            Self::Zip => "a zip or .npz file",
            Self::Npy => "a .npy file",
            Self::NetCdf => "a netCDF file",
            Self::Hdf5 => "an HDF5 or netCDF-4 file",
            Self::Safetensors => "a safetensors file",
            Self::Other(name) => return write!(f, "in the {name} format"),
        })
    }
}
