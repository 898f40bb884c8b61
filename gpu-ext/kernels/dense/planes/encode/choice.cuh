// Chooses a block's deltas, and the planes that are worth coding, as the CPU's `planes/choice.rs`
// does. All threads of the block make each call.
#pragma once

#include "abi/dense/planes/encode.cuh"
#include "dense/planes/payload.cuh"
#include "dense/planes/vector.cuh"

template <u32 W>
struct Values {
    const u8* bytes;
    u32 count;

    // Value `i` after the first `DELTAS` deltas. Outside the block, values are 0.
    template <u32 DELTAS>
    DEVICE Value<W> difference(const Transform& transform, u32 i) const {
        if constexpr (DELTAS == 0) {
            return i < count ? load_value<W>(bytes + W * i) : 0;
        } else {
            return difference<DELTAS - 1>(transform, i) -
                   difference<DELTAS - 1>(transform, i - transform.strides[DELTAS - 1]);
        }
    }

    DEVICE Value<W> residual(const Transform& transform, u32 i) const {
        static_assert(MAX_DELTAS == 3);
        if (transform.deltas == 3) return difference<3>(transform, i) + BIAS<W>;
        if (transform.deltas == 2) return difference<2>(transform, i) + BIAS<W>;
        if (transform.deltas == 1) return difference<1>(transform, i) + BIAS<W>;
        const Value<W> value = difference<0>(transform, i);
        return transform.is_rotated ? value << 1 | value >> (8 * W - 1) : value;
    }
};

struct Sample {
    static constexpr u32 RUNS = SAMPLE_VALUES / RUN_LEN;

    u32 counts[MAX_WIDTH][256];
    u32 starts[RUNS];
    u32 entropies[MAX_WIDTH];
};

struct Choice {
    Transform transform;
    u32 cost;
    u32 promising;  // a bit for each plane that rANS may shrink

    template <u32 W>
    DEVICE static Choice best(Sample& sample, const Run& run, Values<W> values,
                              const u32* weights) {
        const u32 gap = max(values.count / Sample::RUNS, RUN_LEN), own = threadIdx.x;
        if (own < Sample::RUNS) sample.starts[own] = own * gap + own * SKEW % (gap - RUN_LEN + 1);
        for (u32 i = own; i < W * 256; i += ENCODER_THREADS) (&sample.counts[0][0])[i] = 0;
        __syncthreads();
        Choice best = weigh(sample, {0, {}, run.is_rotated != 0}, values, weights);
#pragma unroll 1
        for (u32 deltas = 1; deltas <= MAX_DELTAS; deltas++) {
            Choice winner{{}, NONE, 0};
#pragma unroll 1
            for (u32 axis = 0; axis < MAX_AXES; axis++) {
                const u32 stride = run.strides[axis];
                if (stride == 0 || stride >= values.count) continue;
                Transform transform{deltas, {}, false};
#pragma unroll
                for (u32 i = 0; i < MAX_DELTAS; i++) {
                    transform.strides[i] = i + 1 == deltas ? stride : best.transform.strides[i];
                }
                const Choice trial = weigh(sample, transform, values, weights);
                if (trial.cost < winner.cost) winner = trial;
            }
            if (winner.cost >= best.cost - best.cost / DELTA_GAIN) break;
            best = winner;
        }
        return best;
    }

private:
    // It finds the counts cleared, and leaves them so.
    template <u32 W>
    DEVICE static Choice weigh(Sample& sample, const Transform& transform, Values<W> values,
                               const u32* weights) {
        static_assert(RUN_LEN == WARP);
        constexpr u32 WARPS = ENCODER_THREADS / WARP, EACH = Sample::RUNS / WARPS;
        const auto place = [&](u32 i) { return sample.starts[i * WARPS + warp_id()] + lane_id(); };
        const auto count = [&](Value<W> residual, u32 i) {
            if (place(i) >= values.count) return;
#pragma unroll
            for (u32 p = 0; p < W; p++) atomicAdd(&sample.counts[p][u8(residual >> 8 * p)], 1);
        };
        // Every block tries no delta and one, so these keep all their loads in flight.
        if (transform.deltas <= 1 && misalignment(values.bytes, W) == 0) {
            const auto value = [&](u32 i) {
                return i < values.count ? reinterpret_cast<const Value<W>*>(values.bytes)[i] : 0;
            };
            Value<W> own[EACH], before[EACH];
#pragma unroll
            for (u32 i = 0; i < EACH; i++) {
                own[i] = value(place(i));
                before[i] = transform.deltas == 0 ? 0 : value(place(i) - transform.strides[0]);
            }
#pragma unroll
            for (u32 i = 0; i < EACH; i++) {
                count(transform.deltas == 1  ? own[i] - before[i] + BIAS<W>
                      : transform.is_rotated ? own[i] << 1 | own[i] >> (8 * W - 1)
                                             : own[i],
                      i);
            }
        } else {
#pragma unroll 1
            for (u32 i = 0; i < EACH; i++) count(values.residual(transform, place(i)), i);
        }
        __syncthreads();
        const u32 sampled = min(values.count, SAMPLE_VALUES);
        if (warp_id() < W) {
            u32 sum = 0;
#pragma unroll
            for (u32 i = 0; i < 256; i += WARP) {
                u32& counted = sample.counts[warp_id()][i + lane_id()];
                sum += weights[counted];
                counted = 0;
            }
            sum = warp_sum(sum);
            if (lane_id() == 0)
                sample.entropies[warp_id()] = (weights[sampled] - sum) >> (LOG_BITS + 3);
        }
        __syncthreads();
        Choice choice{transform, 0, 0};
#pragma unroll
        for (u32 p = 0; p < W; p++) {
            choice.cost += sample.entropies[p];
            choice.promising |= u32(sample.entropies[p] < sampled - sampled / SAMPLE_GAIN) << p;
        }
        return choice;
    }
};
