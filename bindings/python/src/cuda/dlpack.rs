//! DLPack's unversioned capsule, which every framework offers and takes.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::slice;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{Result, invalid};

const NAME: &CStr = c"dltensor";
const CUDA: i32 = 2;

/// `DLDataType`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dtype {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl Dtype {
    const KNOWN: [(&str, Self); 19] = [
        ("bool", Self { code: 6, bits: 8, lanes: 1 }),
        ("uint8", Self { code: 1, bits: 8, lanes: 1 }),
        ("int8", Self { code: 0, bits: 8, lanes: 1 }),
        ("int16", Self { code: 0, bits: 16, lanes: 1 }),
        ("uint16", Self { code: 1, bits: 16, lanes: 1 }),
        ("uint32", Self { code: 1, bits: 32, lanes: 1 }),
        ("int32", Self { code: 0, bits: 32, lanes: 1 }),
        ("int64", Self { code: 0, bits: 64, lanes: 1 }),
        ("uint64", Self { code: 1, bits: 64, lanes: 1 }),
        ("float16", Self { code: 2, bits: 16, lanes: 1 }),
        ("bfloat16", Self { code: 4, bits: 16, lanes: 1 }),
        ("float32", Self { code: 2, bits: 32, lanes: 1 }),
        ("float64", Self { code: 2, bits: 64, lanes: 1 }),
        ("complex64", Self { code: 5, bits: 64, lanes: 1 }),
        ("float8_e4m3fn", Self { code: 10, bits: 8, lanes: 1 }),
        ("float8_e4m3fnuz", Self { code: 11, bits: 8, lanes: 1 }),
        ("float8_e5m2", Self { code: 12, bits: 8, lanes: 1 }),
        ("float8_e5m2fnuz", Self { code: 13, bits: 8, lanes: 1 }),
        ("float8_e8m0fnu", Self { code: 14, bits: 8, lanes: 1 }),
    ];

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::KNOWN.iter().find(|known| known.0 == name);
        found.map(|known| known.1).ok_or_else(|| invalid(format!("unknown dtype {name}")))
    }

    pub fn name(self) -> Result<&'static str> {
        let found = Self::KNOWN.iter().find(|known| known.1 == self);
        let why = "a device array must hold bool, integers, floats of 8 to 64 bits, or complex64";
        Ok(found.ok_or_else(|| PyTypeError::new_err(why))?.0)
    }

    pub fn size(self) -> usize {
        usize::from(self.bits / 8)
    }
}

/// `DLManagedTensor`, with its `DLTensor` and `DLDevice` spelt out.
#[repr(C)]
struct Managed {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    dtype: Dtype,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
}

/// A C-contiguous array in device memory.
#[derive(Clone)]
pub struct View {
    pub address: u64,
    pub device: u32,
    pub dtype: Dtype,
    pub shape: Vec<u64>,
}

/// The array that `capsule` describes. The capsule is not consumed: it keeps the memory alive.
pub fn import(capsule: &Bound<'_, PyCapsule>) -> Result<View> {
    // SAFETY: by the protocol, a capsule of this name points to a `DLManagedTensor`.
    let tensor = unsafe { capsule.pointer_checked(Some(NAME))?.cast::<Managed>().as_ref() };
    let axes = |lengths: *const i64| match usize::try_from(tensor.ndim) {
        // SAFETY: by the protocol, both lists have `ndim` entries.
        Ok(rank) if !lengths.is_null() => unsafe { slice::from_raw_parts(lengths, rank) },
        _ => &[],
    };
    let (shape, strides) = (axes(tensor.shape), axes(tensor.strides));
    if tensor.device_type != CUDA {
        return Err(PyTypeError::new_err("the array is not in CUDA device memory").into());
    }
    tensor.dtype.name()?;
    let is_contiguous = |((&len, &stride), dense)| len == 1 || stride == dense;
    if !shape.contains(&0) && !shape.iter().zip(strides).zip(c_strides(shape)).all(is_contiguous) {
        return Err(invalid("a device array must be C-contiguous: copy it on the device first"));
    }
    Ok(View {
        address: tensor.data as u64 + tensor.byte_offset,
        device: tensor.device_id as u32,
        dtype: tensor.dtype,
        shape: shape.iter().map(|&len| len as u64).collect(),
    })
}

fn c_strides(shape: &[i64]) -> Vec<i64> {
    let product = |lengths: &[i64]| lengths.iter().fold(1i64, |all, &len| all.saturating_mul(len));
    (1..=shape.len()).map(|axis| product(&shape[axis..])).collect()
}

/// What a consumer holds. `managed` comes first, so that its address is that of the whole.
#[repr(C)]
struct Export {
    managed: Managed,
    shape: Vec<i64>,
    strides: Vec<i64>,
    owner: Box<dyn Send>,
}

/// A capsule for `view`, which holds `owner` until the consumer has done with the memory.
pub fn export<'py>(
    py: Python<'py>,
    view: &View,
    owner: Box<dyn Send>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let shape: Vec<_> = view.shape.iter().map(|&len| len as i64).collect();
    let strides = c_strides(&shape);
    let managed = Managed {
        data: view.address as *mut c_void,
        device_type: CUDA,
        device_id: view.device as i32,
        ndim: shape.len() as i32,
        dtype: view.dtype,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
        context: ptr::null_mut(),
        deleter: Some(delete),
    };
    let export = NonNull::from(Box::leak(Box::new(Export { managed, shape, strides, owner })));
    // SAFETY: the pointer is valid until `delete`, which either the consumer or `drop_capsule` calls.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(py, export.cast(), NAME, Some(drop_capsule))
    }
}

unsafe extern "C" fn delete(managed: *mut Managed) {
    // SAFETY: `export` leaked this box, and the protocol calls the deleter once.
    let export = unsafe { Box::from_raw(managed.cast::<Export>()) };
    // The owner may be a Python object, which PyO3 would otherwise keep until its next call.
    Python::try_attach(|_| drop(export));
}

unsafe extern "C" fn drop_capsule(capsule: *mut ffi::PyObject) {
    // SAFETY: a consumer renames the capsule, so under its first name it still owns the tensor.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, NAME.as_ptr()) == 1 {
            delete(ffi::PyCapsule_GetPointer(capsule, NAME.as_ptr()).cast());
        }
    }
}
