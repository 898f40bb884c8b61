//! Which vector unit the kernels use, and how they are called.
//!
//! A folder with kernels has a file for each unit, named after it, and in each a function of the
//! same name. A kernel does as much of its job as it can do fast, and says how far it came. Plain
//! code does the rest, which is everything where there is no kernel, and alone decides what is an
//! error.

/// A vector unit that this CPU has. Every choice gives the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    unit: Unit,
    /// Whether the few kernels that gain from AVX-512 may stand in for those of AVX2.
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    has_avx512: bool,
}

/// What an [`Isa`] stands for. Anyone can name a unit; only an `Isa` proves that it is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Plain Rust.
    Portable,
    /// x86-64-v3: AVX2, BMI1, BMI2, FMA and POPCNT.
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    Avx2,
    /// Little-endian AArch64, where NEON is always there.
    #[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
    Neon,
    /// WebAssembly built with simd128. An engine without it refuses the whole module.
    #[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
    Simd128,
}

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
cpufeatures::new!(x86_64_v3, "avx2", "bmi1", "bmi2", "fma", "popcnt");
// VBMI2 also rules out the early CPUs that slow down when they run 512-bit code.
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
cpufeatures::new!(
    avx512,
    "avx512f",
    "avx512bw",
    "avx512dq",
    "avx512vl",
    "avx512vbmi",
    "avx512vbmi2"
);

impl Isa {
    /// Plain Rust, which runs anywhere.
    pub const PORTABLE: Self = Self::of(Unit::Portable);

    const fn of(unit: Unit) -> Self {
        Self {
            unit,
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            has_avx512: false,
        }
    }

    /// The fastest unit of this CPU.
    #[inline]
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    /// Every unit of this CPU, slowest first.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        let units = [
            Some(Self::PORTABLE),
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            x86_64_v3::get().then_some(Self::of(Unit::Avx2)),
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            (x86_64_v3::get() && avx512::get())
                .then_some(Self { unit: Unit::Avx2, has_avx512: true }),
            #[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
            Some(Self::of(Unit::Neon)),
            #[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
            Some(Self::of(Unit::Simd128)),
        ];
        units.into_iter().flatten()
    }

    /// `"portable"`, `"avx2"`, `"avx512"`, `"neon"` or `"simd128"`.
    pub fn name(self) -> &'static str {
        match self.unit {
            Unit::Portable => "portable",
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            Unit::Avx2 => ["avx2", "avx512"][usize::from(self.has_avx512)],
            #[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
            Unit::Neon => "neon",
            #[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
            Unit::Simd128 => "simd128",
        }
    }

    /// Whether AVX-512 F, BW, DQ, VL, VBMI and VBMI2 are safe to run beside [`Unit::Avx2`].
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    #[inline(always)]
    pub fn has_avx512(self) -> bool {
        self.has_avx512
    }

    /// The unit to dispatch on. Its instructions are safe to run.
    #[inline(always)]
    pub fn unit(self) -> Unit {
        self.unit
    }
}

impl Default for Isa {
    fn default() -> Self {
        Self::best()
    }
}

/// A decoder that can be held to one vector unit, to test or to time it.
pub trait WithIsa {
    /// Uses `isa` instead of the fastest unit.
    #[must_use]
    fn with_isa(self, isa: Isa) -> Self;
}

/// `dispatch!(isa, [avx2, neon]::kernel(a, b), else plain)` calls `kernel` in the first of these
/// modules whose unit `isa` has, and evaluates `plain` if there is none.
///
/// A kernel is a safe function but for its `#[target_feature]`, which names only what its unit has.
#[cfg(feature = "simd")]
#[doc(hidden)]
#[macro_export]
macro_rules! __dispatch {
    ($isa:ident, [$($unit:ident),+]::$kernel:ident $args:tt, else $plain:expr) => {{
        #[allow(unused_labels, reason = "this target may have none of the units")]
        'done: {
            $($crate::__dispatch!(@$unit, $isa, 'done, $unit::$kernel $args);)+
            $crate::__dispatch!(@used $isa, $args);
            let plain = $plain;
            break 'done plain;
        }
    }};
    (@avx512, $isa:ident, $($call:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $crate::__dispatch!(@call $isa.has_avx512(), $($call)*);
    };
    (@avx2, $isa:ident, $($call:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $crate::__dispatch!(@call $isa.unit() == $crate::low_level::Unit::Avx2, $($call)*);
    };
    (@neon, $isa:ident, $($call:tt)*) => {
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        $crate::__dispatch!(@call $isa.unit() == $crate::low_level::Unit::Neon, $($call)*);
    };
    (@simd128, $isa:ident, $($call:tt)*) => {
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        $crate::__dispatch!(@call $isa.unit() == $crate::low_level::Unit::Simd128, $($call)*);
    };
    (@call $has_unit:expr, $done:lifetime, $call:expr) => {
        #[allow(unsafe_code, unused_unsafe)]
        if $has_unit {
            // SAFETY: only `Isa::available` makes an `Isa` with a unit, after it has asked the CPU.
            break $done unsafe { $call };
        }
    };
    (@used $isa:ident, ($($arg:expr),*)) => {
        let _ = (&$isa, $(&$arg),*);
    };
}

/// Without vector units there is only the plain code.
#[cfg(not(feature = "simd"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __dispatch {
    ($isa:ident, $units:tt::$kernel:ident($($arg:expr),*), else $plain:expr) => {{
        let _ = (&$isa, $(&$arg),*);
        $plain
    }};
}
pub use __dispatch as dispatch;
