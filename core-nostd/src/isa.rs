//! Which vector unit the kernels use.

/// A vector unit that this CPU has. Every choice gives the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Unit);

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

impl Isa {
    /// Plain Rust, which runs anywhere.
    pub const PORTABLE: Self = Self(Unit::Portable);

    /// The fastest unit of this CPU.
    #[inline]
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    /// Every unit of this CPU, slowest first.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        let units = [
            Some(Unit::Portable),
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            x86_64_v3::get().then_some(Unit::Avx2),
            #[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
            Some(Unit::Neon),
            #[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
            Some(Unit::Simd128),
        ];
        units.into_iter().flatten().map(Self)
    }

    /// `"portable"`, `"avx2"`, `"neon"` or `"simd128"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Unit::Portable => "portable",
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            Unit::Avx2 => "avx2",
            #[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
            Unit::Neon => "neon",
            #[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
            Unit::Simd128 => "simd128",
        }
    }

    /// The unit to dispatch on. Its instructions are safe to run.
    #[doc(hidden)]
    #[inline(always)]
    pub fn unit(self) -> Unit {
        self.0
    }
}

impl Default for Isa {
    fn default() -> Self {
        Self::best()
    }
}
