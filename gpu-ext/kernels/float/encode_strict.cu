// One rung of the strict encoder, in version 1 (spec/fsz.md, 6.3).
// ptx: 75 80

#include "float/encode.cuh"
#include "float/strict.cuh"

template <typename F>
DEVICE void encode_strict(const EncodeWork& work, u32 rung) {
    for_each_task<F>(work, rung, [](const Task<F>& task, auto next) {
        const Tiles<F> tiles(Shared<F>::words());
        task.prefetch_ahead();
        tiles.load(task.job.array, task.unit, task.slots(), Padding::LAST_VALUE);

        Coded<F> coded;
        const bool passes =
            code_strictly(tiles, task.step(), task.inv(), task.job.limit.template as<F>(), coded);
        // NaN and infinities fail the check, so only a fill value needs a search of its own.
        const F fill = task.job.fill.template as<F>();
        if (__any_sync(ALL_LANES, !passes || fill == fill)) {
            const bool exists = task.tile() < task.job.array.tiles();
            const bool has_special = __any_sync(ALL_LANES, find_holes(tiles, fill) != 0);
            const bool has_failed = __any_sync(ALL_LANES, exists && !passes);
            if (lane_id() == 0 && (has_special || has_failed))
                task.fail(has_special ? V1_ATTEMPTS : 0);
        }
        write_v1(task, coded, next);
    });
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 4)
    encode_strict_f32(const __grid_constant__ EncodeWork work, u32 rung) {
    encode_strict<float>(work, rung);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 3)
    encode_strict_f64(const __grid_constant__ EncodeWork work, u32 rung) {
    encode_strict<double>(work, rung);
}
