//! Which vector unit the kernels use.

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
// VBMI2 is not used. It rules out the early CPUs that slow down when they run 512-bit code.
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
cpufeatures::new!(avx512, "avx512f", "avx512vbmi2");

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

    /// Whether AVX-512F is safe to run beside [`Unit::Avx2`].
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    #[inline(always)]
    pub(crate) fn has_avx512(self) -> bool {
        self.has_avx512
    }

    /// The unit to dispatch on. Its instructions are safe to run.
    #[doc(hidden)]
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
