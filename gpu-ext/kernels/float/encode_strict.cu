// One attempt of the strict encoder, in version 1 (spec/fsz.md, 6.3).
// ptx: 75 80

#include "float/encode.cuh"
#include "float/strict.cuh"

template <typename F>
struct StrictCoder : V1Coder<F> {
    static constexpr Padding PADDING = Padding::LAST_VALUE;

    DEVICE void code(const Task<F>& task, const Tiles<F>& tiles) {
        const bool passes =
            code_strictly(tiles, task.step(), task.inv(), task.limit(), this->coded);
        // NaN and infinities fail the check, so only a fill value needs a search of its own.
        if (__any_sync(ALL_LANES, !passes || !isnan(task.fill()))) {
            const bool has_special = __any_sync(ALL_LANES, find_holes(tiles, task.fill()) != 0);
            const bool has_failed = __any_sync(ALL_LANES, task.has_tile() && !passes);
            if (lane_id() == 0 && (has_special || has_failed))
                task.fail(has_special ? V1_ATTEMPTS : 0);
        }
        if (!task.has_tile()) this->coded.clear();
    }
};

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 3)
    encode_strict_f32(const __grid_constant__ EncodeWork work, EncodePass pass) {
    encode_units<float, StrictCoder<float>>(work, pass);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 2)
    encode_strict_f64(const __grid_constant__ EncodeWork work, EncodePass pass) {
    encode_units<double, StrictCoder<double>>(work, pass);
}
