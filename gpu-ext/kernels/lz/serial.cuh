// An executor for blocks that are mostly literals, which come through a window in shared memory.
//
// One warp goes from front to back. Long runs move as vectors, and only the rows where runs meet
// are gathered byte by byte. That costs far less than a tile of `Executor` where matches are few,
// but each such row waits for its own loads.
#pragma once

#include "lz/output.cuh"
#include "lz/runs.cuh"

// `Window::view(first)` gives some literals from `first` on. A whole span may be read from any of
// them, and the next view starts no later than where it ends. A batch has up to EACH runs a lane.
template <typename Window, u32 EACH>
class SerialExecutor {
    // A cell holds a byte, or IN_ROW plus the lane of its source.
    static constexpr i32 IN_ROW = 256;

public:
    struct Shared {
        SpanBuffer span;            // the open one
        Run runs[EACH * WARP + 2];  // the last of earlier batches, this batch's, and its end
    };

    DEVICE SerialExecutor(Shared& shared, Output out, Window window)
        : shared(shared), out(out), window(window) {
        if (lane_id() == 0) shared.runs[0] = {0, Run::LITERAL};
    }

    // As for `Executor`, but the runs are ordered by lane and then by index.
    DEVICE void append(const Run (&runs)[EACH], u32 end, bool is_last) {
        const u32 count = list(runs, end);
        for (u32 number = 0; done < end;) {
            const Slice literals = window.view(literals_used);
            const auto [start, source] = shared.runs[number];
            const u32 left = shared.runs[number + 1].start - done, at = done % WARP_SPAN;
            const bool fills_span = at == 0 && left >= WARP_SPAN;
            if (source >= Run::LITERAL && fills_span) {
                store_literals(literals, left);
                continue;
            }
            if (source >= Run::LITERAL && left >= min(WARP_SPAN - at, WARP)) {
                put_literals(literals, min(left, WARP_SPAN - at));
            } else if (fills_span && max(source, done - start) >= WARP_SPAN) {
                put_match(source);
            } else {
                const u32 len = min(min(end - done, WARP_SPAN - at), WARP);
                number += put_row(literals, {shared.runs + number, count - number}, len);
            }
            __syncwarp();
            if (done % WARP_SPAN == 0) {
                out.store(done - WARP_SPAN, shared.span.own(), WARP_SPAN, shared.span, sum);
                __syncwarp();
            }
        }
        if (lane_id() == 0) shared.runs[0] = shared.runs[count];
        if (const u32 rest = end % WARP_SPAN; is_last && rest > 0) {
            out.store(end - rest, shared.span.close(rest), rest, shared.span, sum);
            __syncwarp();
        }
    }

    DEVICE u64 checksum_terms() const { return warp_sum(sum); }

private:
    // The current run, and those after it.
    struct Runs {
        const Run* current;
        u32 more;
    };

    Shared& shared;
    Output out;
    Window window;
    u32 done = 0, literals_used = 0;
    u64 sum = 0;

    // Returns their count.
    DEVICE u32 list(const Run (&runs)[EACH], u32 end) {
        u32 count = 0;
#pragma unroll
        for (const Run& run : runs) count += run.start != NONE;
        const u32 so_far = warp_prefix_sum(count);
        Run* own = shared.runs + 1 + (so_far - count);
#pragma unroll
        for (const Run& run : runs) {
            if (run.start != NONE) *own++ = run;
        }
        if (lane_id() == WARP - 1) own->start = end;
        __syncwarp();
        return from_last_lane(so_far);
    }

    // Stores whole spans, of no more than `left` bytes.
    DEVICE void store_literals(Slice literals, u32 left) {
        const u32 skew = misalignment(literals.bytes, 16);
        const uint4* from = reinterpret_cast<const uint4*>(literals.bytes - skew) + lane_id();
        const u32 spans = min(left, literals.len + WARP_SPAN - 1) / WARP_SPAN;
        literals_used += spans * WARP_SPAN;
#pragma unroll 1
        for (u32 i = 0; i < spans; i++, done += WARP_SPAN, from += WARP) {
            out.store(done, Straddle{from[0], from[1]}.from(skew), WARP_SPAN, shared.span, sum);
        }
        __syncwarp();
    }

    // These three add to the open span. This one fills all of it, for later runs to write over.
    DEVICE void put_literals(Slice literals, u32 len) {
        const u32 at = done % WARP_SPAN, head = -at % 16;
        if (lane_id() < head) shared.span.bytes[at + lane_id()] = literals.bytes[lane_id()];
        if (16 * lane_id() >= at) {
            const u8* from = literals.bytes + (16 * lane_id() - at);
            shared.span.own() = Straddle::load(from).from(misalignment(from, 16));
        }
        done += len, literals_used += len;
    }

    // A match that has filled a span repeats itself, so a multiple of its distance does as well.
    DEVICE void put_match(u32 distance) {
        if (distance < WARP_SPAN) distance *= (WARP_SPAN + distance - 1) / distance;
        const u8* from = out.bytes + (done - distance) + 16 * lane_id();
        shared.span.own() = Straddle::load(from).from(misalignment(from, 16));
        done += WARP_SPAN;
    }

    // Takes a byte a lane, and returns how many runs start among them.
    DEVICE u32 put_row(Slice literals, Runs runs, u32 len) {
        const u32 offset = runs.current[1 + min(lane_id(), runs.more)].start - done;
        const u32 starts = warp_or(offset < len ? 1u << offset : 0);
        const u32 source = runs.current[__popc(starts & lanes_up_to())].source;
        const bool exists = lane_id() < len, is_literal = exists && source >= Run::LITERAL;
        const u32 literal_lanes = lanes_with(is_literal), at = done % WARP_SPAN;

        const i32 from = lane_id() - source;
        i32 cell = exists ? IN_ROW + from : 0;
        if (is_literal) {
            cell = literals.bytes[rank_in(literal_lanes)];
        } else if (exists && from < 0) {
            cell = from < -i32(at) ? out.bytes[done + from] : shared.span.bytes[at + from];
        }
        settle_row(cell, IN_ROW);
        if (exists) shared.span.bytes[at + lane_id()] = cell;
        done += len, literals_used += __popc(literal_lanes);
        return __popc(starts);
    }
};
