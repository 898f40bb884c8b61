// Checks the commands of ACEPX2, and has an executor run them.
#pragma once

#include "call/jobs.cuh"
#include "lz/parser.cuh"
#include "lz/runs.cuh"

// What commands have to make, and what they may use.
struct Extent {
    u32 len, literals;
    u32 lead;     // of both: literals at the start that have no command
    u32 history;  // the bytes before the output that matches may reach
};

// A command, and the output and literals before it.
struct Placed : Command {
    u32 start, first_literal;

    DEVICE bool is_too_far(const Extent& extent) const {
        return is_match() && distance - 1 >= extent.history + start;
    }

    DEVICE Rule check(const Extent& extent) const {
        if (start >= extent.len) return OK;
        if (is_match() && max(distance, extension) == BAD_NUMBER) return M5;
        if (first_literal + literals() > extent.literals) return M1;
        if (is_too_far(extent)) return M2;
        return start + length(extent.len) > extent.len ? M3 : OK;
    }

    // Literal commands in a row make one run.
    DEVICE Run run(bool follows_literal) const {
        if (is_literal()) return Run::literals(!follows_literal, start, first_literal);
        return Run::match(is_match(), start, distance);
    }
};

template <u32 WARPS, template <u32> typename Distances, typename Executor>
DEVICE Rule run_commands(Parser<WARPS, Distances>& parser, Executor& executor, Extent bounds) {
    using Warps = Team<WARPS>;
    __shared__ struct {
        Extent extent;
        Tally<WARPS> output, literals;
    } shared;
    auto& [extent, output, literals] = kept_shared(shared);
    if (threadIdx.x == 0) extent = bounds;
    Warps::sync();
    u32 written = extent.lead, literals_used = extent.lead;
    while (written < extent.len) {
        if (parser.is_done()) return M4;
        const Commands commands = parser.next();
        Totals own{0, 0};
        Placed placed[COMMANDS_EACH];
#pragma unroll
        for (u32 i = 0; i < COMMANDS_EACH; i++) {
            placed[i] = {commands.of[i], own.output, own.literals};
            own.output += placed[i].length(extent.len);
            own.literals += placed[i].literals();
        }
        // Sums that pass the end stop there, so that none wraps.
        const u32 own_output = min(own.output, extent.len);
        const Totals so_far = Totals::scan(own.literals, own_output);
        output.put(min(so_far.output, extent.len));
        literals.put(so_far.literals);
        Warps::sync();

        const auto made = output.sums(), used = literals.sums();
        const u32 start = written + made.before + so_far.output - own_output;
        const u32 literals_end = literals_used + used.before + so_far.literals;
        bool is_odd = start + own.output > extent.len || literals_end > extent.literals;
        Run runs[COMMANDS_EACH];
#pragma unroll
        for (u32 i = 0; i < COMMANDS_EACH; i++) {
            placed[i].start += start;
            placed[i].first_literal += literals_end - own.literals;
            is_odd |= placed[i].is_too_far(extent);
            runs[i] = placed[i].run(i > 0 ? placed[i - 1].is_literal() : commands.follows_literal);
        }
        if (Warps::any(is_odd)) {
            // Either a rule is broken, or commands follow the last that counts.
            Rule broken = OK;
#pragma unroll
            for (u32 i = 0; i < COMMANDS_EACH; i++) {
                if (broken == OK) broken = placed[i].check(extent);
                if (placed[i].start >= extent.len) runs[i].start = NONE;
            }
            broken = first_broken<WARPS>(broken);
            if (broken != OK) return broken;
        }
        written = min(written + made.total, extent.len);
        literals_used += used.total;
        executor.append(runs, written, written == extent.len);
        __syncwarp();
    }
    return OK;
}
