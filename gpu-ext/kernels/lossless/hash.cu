// Checks the header's XXH3-64 (seed 0, default secret).
//
// The hash scrambles its eight accumulators after every KiB. What a KiB adds to them is worked out
// in parallel; the scrambling is a chain that one warp has to follow.

#include "abi/lossless.cuh"
#include "call/jobs.cuh"
#include "common/xxhash.cuh"

namespace {

constexpr u32 ACCUMULATORS = STRIPE / 8, SECRET_LEN = 192, LONGEST_SHORT = 240;
constexpr u64 PRIME32_1 = 0x9E3779B1, PRIME32_2 = 0x85EBCA77, PRIME32_3 = 0xC2B2AE3D;
constexpr u64 MIX_1 = 0x165667919E3779F9, MIX_2 = 0x9FB21C651E98DF25;

__device__ const u64 SECRET[SECRET_LEN / 8] = {
    0xBE4BA423396CFEB8, 0x1CAD21F72C81017C, 0xDB979083E96DD4DE, 0x1F67B3B7A4A44072,
    0x78E5C0CC4EE679CB, 0x2172FFCC7DD05A82, 0x8E2443F7744608B8, 0x4C263A81E69035E0,
    0xCB00C391BB52283C, 0xA32E531B8B65D088, 0x4EF90DA297486471, 0xD8ACDEA946EF1938,
    0x3F349CE33F76FAA8, 0x1D4F0BC7C7BBDCF9, 0x3159B4CD4BE0518A, 0x647378D9C97E9FC8,
    0xC3EBD33483ACC5EA, 0xEB6313FAFFA081C5, 0x49DAF0B751DD0D17, 0x9E68D429265516D3,
    0xFCA1477D58BE162B, 0xCE31D07AD1B8F88F, 0x280416958F3ACB45, 0x7E404BBBCAFBD7AF,
};
__device__ const u64 INITIAL[ACCUMULATORS] = {PRIME32_3, PRIME64_1, PRIME64_2, PRIME64_3,
                                              PRIME64_4, PRIME32_2, PRIME64_5, PRIME32_1};

DEVICE u64 secret_at(u32 offset) {
    const u32 word = offset / 8, shift = 8 * (offset % 8);
    return shift == 0 ? SECRET[word] : SECRET[word] >> shift | SECRET[word + 1] << (64 - shift);
}

DEVICE u64 fold(u64 a, u64 b) { return a * b ^ __umul64hi(a, b); }

DEVICE u64 avalanche(u64 hash) {
    hash = (hash ^ hash >> 37) * MIX_1;
    return hash ^ hash >> 32;
}

// What a stripe adds to this lane's accumulator, of which the lane has the word.
DEVICE u64 stripe_term(u64 word, u64 key) {
    const u64 keyed = word ^ key;
    return u64(u32(keyed)) * u32(keyed >> 32) + __shfl_xor_sync(ALL_LANES, word, 1);
}

// What up to 16 stripes add to accumulator `lane % 8`.
DEVICE u64 sum_stripes(const u8* bytes, u32 stripes) {
    const Words words(bytes, stripes * STRIPE + (stripes == 0));
    u64 sum = 0;
#pragma unroll
    for (u32 first = 0; first < SPAN / 8; first += WARP) {
        const u32 word = first + lane_id(), stripe = word / ACCUMULATORS;
        const u64 key = SECRET[stripe + word % ACCUMULATORS];
        const u64 term = stripe_term(u64(words[2 * word + 1]) << 32 | words[2 * word], key);
        if (stripe < stripes) sum += term;
    }
    sum += __shfl_xor_sync(ALL_LANES, sum, 8);
    return sum + __shfl_xor_sync(ALL_LANES, sum, 16);
}

DEVICE u64 finish_long(u64 sum, const u8* data, u64 len) {
    const u32 own = lane_id() % ACCUMULATORS, rest = (len - 1) % SPAN;
    sum += sum_stripes(data + (len - 1 - rest), rest / STRIPE);
    const u64 last_key = secret_at(SECRET_LEN - STRIPE - 7 + 8 * own);
    sum += stripe_term(load_le64(data + (len - STRIPE) + 8 * own), last_key);
    sum ^= secret_at(11 + 8 * own);
    const u64 pair = fold(sum, __shfl_xor_sync(ALL_LANES, sum, 1));
    return avalanche(len * PRIME64_1 + warp_sum(lane_id() < ACCUMULATORS && own % 2 ? pair : 0));
}

DEVICE u64 hash_short(const u8* data, u32 len) {
    const auto mix = [=](u32 at, u32 key) {
        return fold(load_le64(data + at) ^ secret_at(key),
                    load_le64(data + at + 8) ^ secret_at(key + 8));
    };
    if (len == 0) return xxh64_avalanche(SECRET[7] ^ SECRET[8]);
    if (len <= 3) {
        const u32 word = data[0] << 16 | u32(data[len / 2]) << 24 | data[len - 1] | len << 8;
        return xxh64_avalanche(word ^ u32(SECRET[0]) ^ SECRET[0] >> 32);
    }
    if (len <= 8) {
        u64 hash = (u64(load_le(data)) << 32 | load_le(data + len - 4)) ^ SECRET[1] ^ SECRET[2];
        hash = (hash ^ rotate_left(hash, 49) ^ rotate_left(hash, 24)) * MIX_2;
        hash = (hash ^ ((hash >> 35) + len)) * MIX_2;
        return hash ^ hash >> 28;
    }
    if (len <= 16) {
        const u64 low = load_le64(data) ^ SECRET[3] ^ SECRET[4];
        const u64 high = load_le64(data + len - 8) ^ SECRET[5] ^ SECRET[6];
        const u64 swapped =
            u64(__byte_perm(low, 0, 0x0123)) << 32 | __byte_perm(low >> 32, 0, 0x0123);
        return avalanche(len + swapped + high + fold(low, high));
    }
    u64 hash = len * PRIME64_1;
    if (len <= 128) {
        for (u32 at = 0; 2 * at < len; at += 16)
            hash += mix(at, 2 * at) + mix(len - 16 - at, 2 * at + 16);
        return avalanche(hash);
    }
    for (u32 at = 0; at + 16 <= len; at += 16) {
        hash += mix(at, at < 128 ? at : at - 125);
        if (at == 112) hash = avalanche(hash);
    }
    return avalanche(hash + mix(len - 16, 119));
}

}  // namespace

// Writes the eight sums of each of `count` KiB. Any grid will do.
extern "C" __global__ void sum_spans(const u8* __restrict__ data, u32 count,
                                     u64* __restrict__ sums) {
    const u32 warps = blockDim.x / WARP;
    for (u32 span = blockIdx.x * warps + warp_id(); span < count; span += gridDim.x * warps) {
        const u64 sum = sum_stripes(data + u64(span) * SPAN, SPAN / STRIPE);
        if (lane_id() < ACCUMULATORS) sums[u64(span) * ACCUMULATORS + lane_id()] = sum;
    }
}

// One warp takes the accumulators in `state` through `count` spans, of which `before` came earlier.
extern "C" __global__ void __launch_bounds__(WARP)
    chain_spans(const u64* __restrict__ sums, u32 count, u64 before, u64* __restrict__ state) {
    // The next batch of sums is on its way while the chain goes through the last.
    constexpr u32 LOADS = 32, BATCH = LOADS * WARP / ACCUMULATORS;
    __shared__ u64 batch[LOADS * WARP];
    u64 ahead[LOADS];
    const auto load = [&](u32 first) {
#pragma unroll
        for (u32 i = 0; i < LOADS; i++) {
            ahead[i] =
                sums[min(first * ACCUMULATORS + i * WARP + lane_id(), count * ACCUMULATORS - 1)];
        }
    };
    const u32 own = lane_id() % ACCUMULATORS;
    const u64 key = SECRET[(SECRET_LEN - STRIPE) / 8 + own];
    u64 sum = before == 0 ? INITIAL[own] : state[own];
    load(0);
    for (u32 first = 0; first < count; first += BATCH) {
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < LOADS; i++) batch[i * WARP + lane_id()] = ahead[i];
        __syncwarp();
        load(first + BATCH);
#pragma unroll 32
        for (u32 i = 0; i < min(count - first, BATCH); i++) {
            sum += batch[i * ACCUMULATORS + own];
            sum = (sum ^ sum >> 47 ^ key) * PRIME32_1;
        }
    }
    __syncwarp();
    if (lane_id() < ACCUMULATORS) state[own] = sum;
}

// One warp adds what follows the last whole span, and compares.
extern "C" __global__ void __launch_bounds__(WARP)
    check_hash(const u8* data, u64 len, const u64* state, u64 expected, Status* status) {
    const u64* sums = len > SPAN ? state : INITIAL;
    const u64 hash = len <= LONGEST_SHORT ? hash_short(data, len)
                                          : finish_long(sums[lane_id() % ACCUMULATORS], data, len);
    if (hash != expected && lane_id() == 0) report(status, Stage::HASH, 0, X1);
}
