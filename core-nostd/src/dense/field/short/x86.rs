//! The kernel for short words, on AVX2 and on AVX-512.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

macro_rules! kernel {
    ($unit:ident, $features:literal, $vector:ty, $($intrinsic:ident as $name:ident),*) => {
        pub(super) mod $unit {
            use core::arch::x86_64::{$($intrinsic as $name),*};
            use core::array::from_fn;

            use bytemuck::cast;

            use crate::dense::field::filter::{MAX_TAPS, WEIGHT_SHIFT};
            use crate::dense::field::lines::Lines;
            use crate::dense::field::predict::STEP;
            use crate::dense::field::short::correction::Correction;
            use crate::dense::field::word::{Short, along, piece, piece_mut};

            type Step = [$vector; size_of::<[i16; STEP]>() / size_of::<$vector>()];

            #[target_feature(enable = $features)]
            pub(in super::super) fn run(job: &Correction<'_>, cells: &mut [Short], ahead: &mut Lines) {
                let ([width, height, depth], [_, row_len, plane_len, _]) =
                    (job.pass.count, job.pass.level.pitch);
                let (origin, mut lines) = (job.pass.origin(), *ahead);
                // Two taps are multiplied and added at once. One that is not used has the weight 0.
                let taps: [_; MAX_TAPS] = from_fn(|tap| job.reach.cells(tap));
                let pairs = taps.as_chunks::<2>().0.iter().zip(job.filter.weights.as_chunks::<2>().0);
                let pairs = pairs.take(job.filter.len.div_ceil(2));
                let [low, high] = job.ends.map(|it| splat(it));
                let clamp = |it| min(max(it, low), high);
                // A residual beyond `most` passes an end of the range, as `most` itself does.
                let (step, most) = (job.step, i16::MAX / job.step.max(1));
                let [step, least, most] = [step, -most, most].map(|it| splat(it));

                let farthest = taps.as_flattened().iter().fold(0, |most, &cell| cell.max(most));
                let len = (height - 1) * row_len + width;
                let needed = farthest.saturating_add(len + STEP);
                for z in 0..depth {
                    let plane = &mut cells[z * plane_len..];
                    assert!(needed <= plane.len());
                    let rows = (&mut plane[origin..], row_len);
                    job.residuals.copy_to([width, height], z * height * width, rows);
                    along::<STEP>(
                        len,
                        #[inline(always)]
                        |at| {
                            // SAFETY: `cell` is at most the farthest, and `at` is below `len`.
                            let load = |cell: usize| unsafe {
                                plane.as_ptr().add(at).add(cell).cast::<Step>().read_unaligned()
                            };
                            let mut own: Step = cast(piece::<_, STEP>(plane, origin + at));
                            let half = splat_wide(1 << (WEIGHT_SHIFT - 1));
                            let [mut first, mut second]: [Step; 2] = [[half; _]; 2];
                            for (&[[a, b], [c, d]], &weights) in pairs.clone() {
                                let weights = splat_wide(cast(weights));
                                let (a, b, c, d) = (load(a), load(b), load(c), load(d));
                                for i in 0..own.len() {
                                    let (one, other) = (add(a[i], b[i]), add(c[i], d[i]));
                                    first[i] = add_wide(first[i], dot(zip_low(one, other), weights));
                                    second[i] =
                                        add_wide(second[i], dot(zip_high(one, other), weights));
                                }
                            }
                            for i in 0..own.len() {
                                let scaled = |sums| shift_wide::<{ WEIGHT_SHIFT as _ }>(sums);
                                let predicted = clamp(pack(scaled(first[i]), scaled(second[i])));
                                let change = multiply(min(max(own[i], least), most), step);
                                own[i] = clamp(add_saturating(predicted, change));
                            }
                            *piece_mut::<_, STEP>(plane, origin + at) = cast(own);
                            lines.fetch_many();
                        },
                    );
                }
                *ahead = lines;
            }
        }
    };
}

kernel!(
    avx2,
    "avx2,bmi1,bmi2",
    core::arch::x86_64::__m256i,
    _mm256_set1_epi16 as splat,
    _mm256_set1_epi32 as splat_wide,
    _mm256_add_epi16 as add,
    _mm256_adds_epi16 as add_saturating,
    _mm256_add_epi32 as add_wide,
    _mm256_mullo_epi16 as multiply,
    _mm256_madd_epi16 as dot,
    _mm256_min_epi16 as min,
    _mm256_max_epi16 as max,
    _mm256_srai_epi32 as shift_wide,
    _mm256_unpacklo_epi16 as zip_low,
    _mm256_unpackhi_epi16 as zip_high,
    _mm256_packs_epi32 as pack
);

kernel!(
    avx512,
    "avx512bw,avx512vl,bmi1,bmi2",
    core::arch::x86_64::__m512i,
    _mm512_set1_epi16 as splat,
    _mm512_set1_epi32 as splat_wide,
    _mm512_add_epi16 as add,
    _mm512_adds_epi16 as add_saturating,
    _mm512_add_epi32 as add_wide,
    _mm512_mullo_epi16 as multiply,
    _mm512_madd_epi16 as dot,
    _mm512_min_epi16 as min,
    _mm512_max_epi16 as max,
    _mm512_srai_epi32 as shift_wide,
    _mm512_unpacklo_epi16 as zip_low,
    _mm512_unpackhi_epi16 as zip_high,
    _mm512_packs_epi32 as pack
);
