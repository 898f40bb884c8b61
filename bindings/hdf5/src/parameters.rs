//! The numbers that a dataset stores for the filter (`spec/hdf5.md`, section 1).

use apexz::dense::field::{ChunkFormat, FloatType};
use apexz::{Error, Result};

/// Those that a user may give. The others describe the dataset.
const GIVEN: usize = 7;
/// The most axes that are stored, since h5py reads no more than 16 numbers.
const MAX_RANK: usize = 6;
/// The most numbers that there are.
pub(crate) const MAX_LEN: usize = GIVEN + 2 + MAX_RANK;

/// Other filters take the bits of a float here, which would be a bound of about a billion.
const MAX_DIGITS: u32 = 99_999_999;

const FLOAT_TYPES: [FloatType; 4] =
    [FloatType::F16, FloatType::Bf16, FloatType::F32, FloatType::F64];
const BIG_ENDIAN: u32 = 8;
const SHUFFLED: u32 = 16;

/// A fill value of this magnitude, such as netCDF's default, returns exactly without being declared.
const HUGE: f64 = 1e15;

/// What the user asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    words: [u32; 4],
    /// The container and the error bound, unless it is lossless.
    pub(crate) lossy: Option<(ChunkFormat, f64)>,
    pub(crate) level: Option<u8>,
    pub(crate) fill: Option<Fill>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fill {
    pub(crate) value: f64,
    is_given: bool,
}

/// The floats of a dataset, as the filter is handed them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Floats {
    pub(crate) element: FloatType,
    pub(crate) is_big_endian: bool,
    /// Whether HDF5's shuffle filter has split them into byte planes.
    pub(crate) is_shuffled: bool,
}

/// What each chunk of a dataset is.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// Without them, a chunk is stored exactly.
    pub(crate) floats: Option<Floats>,
    /// The bytes of a value, or 0 if an earlier filter may change the length of a chunk.
    pub(crate) size: u32,
    pub(crate) dims: Vec<u64>,
}

pub(crate) fn invalid<T>(why: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(why.into()))
}

impl Settings {
    /// Missing numbers are 0.
    pub(crate) fn parse(words: &[u32]) -> Result<Self> {
        let [mode, digits, decimals, level, source, low, high] =
            std::array::from_fn::<_, GIVEN, _>(|at| words.get(at).copied().unwrap_or(0));
        let bound: f64 = format!("{digits}e{}", -i64::from(decimals as i32)).parse().unwrap_or(0.0);
        let lossy = match mode {
            0 if digits == 0 => None,
            0 => return invalid("the mode 0 is lossless, and takes no bound: use 1 or 2"),
            1 | 2 if digits > MAX_DIGITS => {
                return invalid("the bound is up to eight digits and their decimals, not a float");
            }
            1 | 2 if !(bound > 0.0 && bound.is_finite()) => {
                return invalid("the bound must be positive and finite: 1,1,2 stands for 0.01");
            }
            1 => Some((ChunkFormat::Field, bound)),
            2 => Some((ChunkFormat::Fsz, bound)),
            _ => return invalid(format!("the mode {mode} is not 0, 1 or 2")),
        };
        if level > 9 {
            return invalid(format!("the level must be from 1 to 9, not {level}"));
        }
        let value = f64::from_bits(u64::from(high) << 32 | u64::from(low));
        let fill = match source {
            0 => None,
            1 | 2 => Some(Fill { value, is_given: source == 1 }),
            _ => return invalid(format!("the fifth parameter is {source}, and not 0, 1 or 2")),
        };
        let words = [mode, digits, decimals, level];
        Ok(Self { words, lossy, level: (level > 0).then_some(level as u8), fill })
    }

    /// Takes the fill value of a dataset of this `element`, unless the user gave one.
    ///
    /// If the dataset has none, that of the dataset which it is a copy of remains.
    pub(crate) fn adopt_fill(&mut self, own: Option<f64>, element: FloatType) -> Result<()> {
        match (self.fill, own) {
            (Some(Fill { value, is_given: true }), own) => {
                let rounded = element.round(value);
                if value.is_finite() && rounded.is_infinite() {
                    return invalid(format!("the fill value {value:e} does not fit in {element}"));
                }
                let is_lost = |&own: &f64| own != rounded && own != 0.0 && own.abs() < HUGE;
                if let Some(own) = own.filter(is_lost) {
                    return invalid(format!(
                        "only one value can be kept exactly, but fill is {value} \
                         and the dataset's fill value is {own}"
                    ));
                }
            }
            (_, Some(value)) => self.fill = Some(Fill { value, is_given: false }),
            (inherited, None) => {
                self.fill = inherited.filter(|it| element.round(it.value).is_finite());
            }
        }
        Ok(())
    }

    /// All the numbers to store.
    pub(crate) fn words(&self, layout: &Layout) -> Result<Vec<u32>> {
        let (source, bits) =
            self.fill.map_or((0, 0), |it| (if it.is_given { 1 } else { 2 }, it.value.to_bits()));
        let kind = layout.floats.map_or(0, |it| {
            let code = FLOAT_TYPES.iter().position(|&element| element == it.element);
            code.map_or(0, |code| code as u32 + 1)
                | (u32::from(it.is_big_endian) * BIG_ENDIAN)
                | (u32::from(it.is_shuffled) * SHUFFLED)
        });
        let mut words = self.words.to_vec();
        words.extend([source, bits as u32, (bits >> 32) as u32, kind, layout.size]);

        let mut dims: Vec<u64> = layout.dims.iter().copied().filter(|&len| len > 1).collect();
        let joined = dims.drain(..dims.len().saturating_sub(MAX_RANK - 1)).product();
        if joined > 1 || dims.is_empty() {
            dims.insert(0, joined);
        }
        for len in dims {
            words.push(len.try_into().or_else(|_| invalid("the chunks are too large"))?);
        }
        Ok(words)
    }
}

impl Layout {
    /// HDF5 asks for no description of strings and other types of variable length, so they have none.
    pub(crate) fn parse(words: &[u32]) -> Result<Self> {
        let (kind, size, dims) = match words.get(GIVEN..).unwrap_or_default() {
            [] => return Ok(Self { floats: None, size: 0, dims: Vec::new() }),
            [kind, size, dims @ ..] if (1..=MAX_RANK).contains(&dims.len()) => (*kind, *size, dims),
            _ => return invalid(format!("no dataset has {} parameters", words.len())),
        };
        let code = (kind & !(BIG_ENDIAN | SHUFFLED)) as usize;
        let floats = match FLOAT_TYPES.get(code.wrapping_sub(1)) {
            None if kind == 0 => None,
            Some(&element) if element.size() == size as usize => Some(Floats {
                element,
                is_big_endian: kind & BIG_ENDIAN != 0,
                is_shuffled: kind & SHUFFLED != 0,
            }),
            _ => return invalid(format!("the type {kind} of {size} bytes is unknown")),
        };
        Ok(Self { floats, size, dims: dims.iter().map(|&len| len.into()).collect() })
    }

    /// Refuses a chunk of `len` bytes, unless that is what the dataset's have.
    pub(crate) fn check_len(&self, len: u64) -> Result<()> {
        let expected = self.dims.iter().fold(self.size.into(), |all, &it| it.saturating_mul(all));
        if self.size == 0 || len == expected {
            return Ok(());
        }
        invalid(format!("the chunk holds {len} bytes, and should hold {expected}"))
    }
}
