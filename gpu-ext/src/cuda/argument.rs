//! What a kernel is passed.

use std::ffi::c_void;
use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// The device address of a `T`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Ptr<T>(u64, PhantomData<T>);

/// A [`Ptr`] to `const` in the kernels.
pub(crate) type ConstPtr<T> = Ptr<T>;

impl<T> Ptr<T> {
    pub(crate) const NULL: Self = Self::at(0);

    pub(crate) const fn at(address: u64) -> Self {
        Self(address, PhantomData)
    }

    pub(crate) fn address(self) -> u64 {
        self.0
    }

    pub(crate) fn byte_add(self, bytes: u64) -> Self {
        Self::at(self.0 + bytes)
    }

    pub(crate) fn cast<U>(self) -> Ptr<U> {
        Ptr::at(self.0)
    }
}

/// The arguments of a kernel.
pub(crate) trait Arguments {
    /// Where each one is, in the order of the parameters.
    fn addresses(&self) -> impl AsRef<[*const c_void]>;
}
