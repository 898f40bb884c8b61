// Checks the records of the selected blocks, where no kind's kernel does that on the way.

#include "dense/records.cuh"

// A thread block for each selected block.
extern "C" __global__ void __launch_bounds__(WARP* WARP)
    check_records(const Blocks blocks, const Checks checks, Status* status) {
    check_record(blocks, blockIdx.x, checks, status);
}
