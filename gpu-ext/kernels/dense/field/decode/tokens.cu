// The first step for the `field` kind: a warp checks a tile, and turns all that is coded in turn
// into arrays in scratch. It writes the values that are stored as they are, but for the commonest
// exception.
// ptx: 75 90

#include "dense/field/decode/locate.cuh"
#include "dense/field/decode/masks.cuh"
#include "dense/field/decode/residuals.cuh"
#include "dense/field/decode/scratch.cuh"
#include "dense/field/warps.cuh"

namespace {

DEVICE Rule copy_raw(const Model& model, Xyz size, Slice values, const Destination& out) {
    const FloatType type = model.scale.element;
    if (values.len != size.product() * size_of(type)) return V11;
    const Raster raster(size);
#pragma unroll 1
    for (u32 i = lane_id(); i < size.product(); i += WARP) {
        out.put(raster.point(i),
                [&] { return load_value(values.bytes + i * size_of(type), type); });
    }
    return OK;
}

// Reads the fields up to the root, and fills `summary` but for its model.
DEVICE Rule read_front(const Tiles& tiles, const TileJob& job, Fields& fields, Arrays arrays,
                       Summary& summary) {
    const Model& model = tiles.models[job.model];
    const FloatType type = model.scale.element;
    const u32 mode = summary.mode, marked = mask_coding(mode), signed_by = sign_coding(mode);
    if (mode >> (model.scale.map == LINEAR ? 4 : 6) != 0) return V10;
    const Mask spare{reinterpret_cast<u32*>(arrays.tokens())};
    Exceptions exceptions;
    if (marked != EMPTY) {
        const Rule broken = read_mask(fields, marked, job.size, arrays.exceptions(), spare);
        if (broken != OK) return broken;
        exceptions.parse(fields, type);
    }
    if (signed_by != EMPTY && !fields.is_cut) {
        const Rule broken = read_mask(fields, signed_by, job.size, arrays.signs(), spare);
        if (broken != OK) return broken;
    }
    summary.root = fields.leb<u64>(LEB_LEN);
    if (fields.is_cut) return V11;
    if (summary.root > model.scale.top) return V10;
    summary.exception = exceptions.last;
    const u32 written = exceptions.write_counted(type, job.size, arrays.exceptions(),
                                                 signed_by == EMPTY ? Mask{} : arrays.signs(),
                                                 Destination(tiles, model, job.placement));
    summary.written = written;
    return written == NONE ? V12 : OK;
}

// Does all that precedes the tokens. If there are any, it fills `opened`.
DEVICE Rule open_tile(const Tiles& tiles, const TileJob& job, u32 number, Opened& opened) {
    const Model& model = tiles.models[job.model];
    Fields fields(job.body);
    Summary summary{job.placement};
    summary.mode = fields.byte();
    if (summary.mode == RAW) {
        return copy_raw(model, job.size, fields.rest(), Destination(tiles, model, job.placement));
    }
    const Arrays arrays = arrays_of(tiles, model, number);
    if (const Rule broken = read_front(tiles, job, fields, arrays, summary)) return broken;
    summary.model = job.model;
    for_each_axis([&](u32 axis) { summary.size[axis] = job.size[axis]; });
    if (lane_id() == 0) summary_of(tiles, number) = summary;

    if (lanes_of(summary.mode) == 0) return fields.rest().len == 0 ? OK : V11;
    if (lane_id() == 0)
        opened = {job.body, job.model, job.size, fields.at, summary.mode, job.block};
    return OK;
}

// The model of the thread block's first job, which is mostly that of all its jobs.
DEVICE u32 likely_model(const Blocks& blocks, const Tiles& tiles) {
    if (tiles.model_count == 1) return 0;
    BlockJob first(blocks, blockIdx.x / tiles.each);
    return first.is_of(FIELD) ? first.take_shared() : NONE;
}

}  // namespace

// Behind the shared memory of the warps, there are `staged_len` bytes for a model's slots.
extern "C" __global__ void __launch_bounds__(TOKEN_WARPS* WARP)
    read_tiles(const __grid_constant__ Blocks blocks, const __grid_constant__ Tiles tiles,
               u32 staged_len, Status* status) {
    extern __shared__ WarpShared warps[];
    u32* const staged = reinterpret_cast<u32*>(warps + blockDim.x / WARP);
    u32 staged_model = uniform(likely_model(blocks, tiles));
    if (staged_model != NONE && tiles.models[staged_model].tables_len <= SLOTS_AT + staged_len) {
        const Model& model = tiles.models[staged_model];
        const u32 skipped = min(model.tables_len, SLOTS_AT);
        stage_tables(tiles.tables + model.tables_at + skipped, model.tables_len - skipped, staged);
    } else {
        staged_model = NONE;
    }
    WarpShared& shared = warps[uniform(warp_id())];
    share_jobs(tiles.count, [&](u32 number) {
        if (lane_id() == 0) summary_of(tiles, number).model = shared.opened.model = NONE;
        TileJob job;
        Rule broken = job.locate(blocks, tiles, number);
        // No record was checked for a slice, so damage shows first in a tile's frame.
        const Stage stage = tiles.cut.is_used && broken == V9 ? Stage::RECORD : Stage::BLOCK;
        if (job.model != NONE) broken = open_tile(tiles, job, number, shared.opened);
        if (broken != OK && lane_id() == 0) report(status, stage, job.block, broken);
        // What comes through shared memory is known to be the same in all lanes, and so takes none
        // of their registers.
        __syncwarp();
        const u32 own = shared.opened.model;
        if (own != NONE) {
            const Model& model = tiles.models[own];
            const Tables tables{tiles.tables + model.tables_at, staged, own == staged_model};
            broken = read_residuals(model, tables, arrays_of(tiles, model, number), shared);
            if (broken != OK && lane_id() == 0)
                report(status, Stage::BLOCK, shared.opened.block, broken);
        }
        __syncwarp();
    });
}
