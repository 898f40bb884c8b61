//! The libhdf5 that is calling, and what the filter asks of it.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use apexz::Result;
use apexz::dense::field::FloatType;

use crate::loader;
use crate::parameters::{MAX_LEN, invalid};

/// `hid_t`, since HDF5 1.10.
pub(crate) type Id = i64;

const H5T_FLOAT: c_int = 1;
const H5D_FILL_VALUE_USER_DEFINED: c_int = 2;
const H5S_MAX_RANK: usize = 32;

/// Calls a function of the library, and fails if that is missing or returns a negative number.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let name = const { c_str(concat!(stringify!($name), "\0")) };
        // SAFETY: each use has the signature of HDF5's headers, and pointers to as much as HDF5's
        // manual asks for. HDF5 checks identifiers itself.
        let result = unsafe {
            let function: unsafe extern "C" fn($($type),*) -> $result =
                std::mem::transmute($library.symbol(name)?);
            function($($argument),*)
        };
        if result < 0 { invalid(concat!(stringify!($name), " failed")) } else { Ok(result) }
    }};
}

const fn c_str(name: &str) -> &CStr {
    let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { unreachable!() };
    name
}

/// One filter of a dataset.
pub(crate) struct Stage {
    pub(crate) id: c_int,
    pub(crate) flags: c_uint,
    pub(crate) words: Vec<u32>,
}

/// A library that is on this thread's stack, and so stays loaded.
pub(crate) struct Library(loader::Object);

impl Library {
    /// The one that made the current callback.
    pub(crate) fn calling() -> Result<Self> {
        let Some(library) = loader::Object::calling(c"H5get_libversion").map(Self) else {
            return invalid("the program does not export the functions of HDF5");
        };
        let [mut major, mut minor, mut release] = [0; 3];
        call!(library, H5get_libversion(
            &mut major => *mut c_uint, &mut minor => *mut c_uint, &mut release => *mut c_uint
        ) -> c_int)?;
        if (major, minor) < (1, 10) { invalid("HDF5 1.10 or later is needed") } else { Ok(library) }
    }

    fn symbol(&self, name: &CStr) -> Result<*mut c_void> {
        self.0.symbol(name).map_or_else(|| invalid(format!("HDF5 has no {name:?}")), Ok)
    }

    /// The filters in a dataset's creation `properties`, in the order of writing.
    pub(crate) fn pipeline(&self, properties: Id) -> Result<Vec<Stage>> {
        let stage = |index: c_int| {
            // One number too many shows that there are.
            let (mut flags, mut words) = (0, vec![0; MAX_LEN + 1]);
            let mut len = words.len();
            let id = call!(self, H5Pget_filter2(
                properties => Id, index as c_uint => c_uint, &mut flags => *mut c_uint,
                &mut len => *mut usize, words.as_mut_ptr() => *mut c_uint,
                0 => usize, null_mut() => *mut c_char, null_mut() => *mut c_uint
            ) -> c_int)?;
            words.truncate(len);
            Ok(Stage { id, flags, words })
        };
        (0..call!(self, H5Pget_nfilters(properties => Id) -> c_int)?).map(stage).collect()
    }

    pub(crate) fn modify(&self, properties: Id, stage: &Stage) -> Result<()> {
        call!(self, H5Pmodify_filter(
            properties => Id, stage.id => c_int, stage.flags => c_uint,
            stage.words.len() => usize, stage.words.as_ptr() => *const c_uint
        ) -> c_int)
        .map(drop)
    }

    pub(crate) fn chunk_dims(&self, properties: Id) -> Result<Vec<u64>> {
        let mut dims = vec![0; H5S_MAX_RANK];
        let rank = call!(self, H5Pget_chunk(
            properties => Id, dims.len() as c_int => c_int, dims.as_mut_ptr() => *mut u64
        ) -> c_int)?;
        dims.truncate(rank as usize);
        Ok(dims)
    }

    /// The bytes of a value.
    pub(crate) fn size(&self, datatype: Id) -> Result<u32> {
        let size = call!(self, H5Tget_size(datatype => Id) -> isize)?;
        size.try_into().or_else(|_| invalid("the type is too large"))
    }

    /// Which of our types it is, if any, and whether it is big-endian.
    pub(crate) fn float_type(&self, datatype: Id) -> Result<Option<(FloatType, bool)>> {
        if call!(self, H5Tget_class(datatype => Id) -> c_int)? != H5T_FLOAT {
            return Ok(None);
        }
        let [mut sign, mut exponent_at, mut exponent_len, mut mantissa_at, mut mantissa_len] =
            [0; 5];
        call!(self, H5Tget_fields(
            datatype => Id, &mut sign => *mut usize,
            &mut exponent_at => *mut usize, &mut exponent_len => *mut usize,
            &mut mantissa_at => *mut usize, &mut mantissa_len => *mut usize
        ) -> c_int)?;
        let bias = call!(self, H5Tget_ebias(datatype => Id) -> isize)?;
        let fields = (sign, exponent_at, exponent_len, mantissa_at, mantissa_len);
        let element = match (self.size(datatype)?, fields, bias) {
            (2, (15, 10, 5, 0, 10), 15) => FloatType::F16,
            (2, (15, 7, 8, 0, 7), 127) => FloatType::Bf16,
            (4, (31, 23, 8, 0, 23), 127) => FloatType::F32,
            (8, (63, 52, 11, 0, 52), 1023) => FloatType::F64,
            _ => return Ok(None),
        };
        // Little-endian is 0 and big-endian 1. The others are those of a VAX, and mixed ones.
        let order = call!(self, H5Tget_order(datatype => Id) -> c_int)?;
        Ok((order < 2).then_some((element, order == 1)))
    }

    /// The fill value that was set for a dataset whose `datatype` is this [float type](Self::float_type).
    pub(crate) fn fill(
        &self,
        properties: Id,
        datatype: Id,
        (element, is_big_endian): (FloatType, bool),
    ) -> Result<Option<f64>> {
        let (mut status, mut value) = (0, 0u64);
        call!(self, H5Pfill_value_defined(properties => Id, &mut status => *mut c_int) -> c_int)?;
        if status != H5D_FILL_VALUE_USER_DEFINED {
            return Ok(None);
        }
        call!(self, H5Pget_fill_value(
            properties => Id, datatype => Id, &mut value => *mut u64
        ) -> c_int)?;
        let bytes = &mut value.to_ne_bytes()[..element.size()];
        if is_big_endian {
            bytes.reverse();
        }
        Ok(Some(element.read_le(bytes)))
    }

    /// Puts `message` on the library's stack of errors, which its callers show.
    pub(crate) fn report(&self, message: &str) -> Result<()> {
        type Push = unsafe extern "C" fn(
            Id,
            *const c_char,
            *const c_char,
            c_uint,
            Id,
            Id,
            Id,
            *const c_char,
            ...
        ) -> c_int;
        const DEFAULT_STACK: Id = 0;
        let message = CString::new(message).unwrap_or_default();
        let (class, major, minor) = (
            self.symbol(c"H5E_ERR_CLS_g")?,
            self.symbol(c"H5E_PLINE_g")?,
            self.symbol(c"H5E_CANTFILTER_g")?,
        );
        // SAFETY: those three are identifiers, this is the signature of HDF5's header, and the format
        // takes one string.
        unsafe {
            let push: Push = std::mem::transmute(self.symbol(c"H5Epush2")?);
            let [class, major, minor] = [class, major, minor].map(|it| *it.cast::<Id>());
            let (name, format) = (c"apexz".as_ptr(), c"apexz: %s".as_ptr());
            push(
                DEFAULT_STACK,
                name,
                c"filter".as_ptr(),
                0,
                class,
                major,
                minor,
                format,
                message.as_ptr(),
            );
        }
        Ok(())
    }
}
