/* Decodes .aet and .apz archives on a GPU, with the interface of ACEAPEX. Link -laceapex_gpu.
 *
 * The _async calls only queue work: they allocate nothing, never wait, and can be captured in a
 * graph. Names that start with d_ are device memory:
 *
 *   d_in      the archive, from the start of the plan's input window, at any alignment
 *   d_temp    as much as the matching _temp_bytes call says, aligned to 256 bytes; one for each
 *             call in flight
 *   d_status  one int, set to 0 or to STATUS bits. Trust the output only if it is 0.
 *
 * Kernels load aligned 32-bit words, so they can read up to three bytes around d_in, or unwritten
 * ones in d_temp, which they ignore. That cannot fault, but compute-sanitizer may report it.
 * They are loaded once for each card and process, so no call may follow cudaDeviceReset. */
#ifndef ACEAPEX_GPU_H
#define ACEAPEX_GPU_H

#include <stddef.h>
#include <stdint.h>

#include "apexz_cuda.h"

#define ACEAPEX_GPU_OK 0
#define ACEAPEX_GPU_E_ARGS (-1)
#define ACEAPEX_GPU_E_ARCHIVE (-2)
#define ACEAPEX_GPU_E_NVCOMP (-3) /* never returned: the kernels decode zstd themselves */
#define ACEAPEX_GPU_E_CUDA (-4)   /* also where there is no GPU */
#define ACEAPEX_GPU_E_RANGE (-5)  /* the blocks' slices do not follow each other */

#define ACEAPEX_GPU_STATUS_PIECE 1  /* a rANS body */
#define ACEAPEX_GPU_STATUS_OPEN 2   /* a DNA pack */
#define ACEAPEX_GPU_STATUS_ZSTD 4   /* a zstd frame */
#define ACEAPEX_GPU_STATUS_MATCH 8  /* a block's commands */
#define ACEAPEX_GPU_STATUS_HASH 16  /* the header's hash, or a block's checksum */
#define ACEAPEX_GPU_STATUS_LIMIT 32 /* never set */
#define ACEAPEX_GPU_STATUS_RANGE 64 /* a window passes the end, and is left unwritten */

/* For plans: decodes each zstd frame on the host first, so that a bad one fails the plan. */
#define ACEAPEX_GPU_VALIDATE_ZSTD 1u
/* For aceapex_gpu_decompress_async: checks the header's hash on the device. .apz has none. */
#define ACEAPEX_GPU_VERIFY_XXH3 1u

#ifdef __cplusplus
extern "C" {
#endif

/* An archive's tables, on the card that was current. Streams and threads may share it. */
typedef struct aceapex_gpu_plan aceapex_gpu_plan;

/* The version of the interface: major * 10000 + minor * 100 + patch. */
unsigned aceapex_gpu_version(void);

/* Plans from a copy of the archive on the host, which is not needed afterwards. Null on failure. */
aceapex_gpu_plan* aceapex_gpu_plan_create(const void* host, size_t size, uint64_t flags);

/* Plans blocks b0 up to but without b1. Such a plan has no hash check, ranges or windows. */
aceapex_gpu_plan* aceapex_gpu_plan_create_blocks(const void* host, size_t size, uint32_t b0,
                                                 uint32_t b1, uint64_t flags);

/* The code of the last plan that this thread tried to create. */
int aceapex_gpu_last_error(void);

/* Null is allowed. */
void aceapex_gpu_plan_destroy(aceapex_gpu_plan* plan);

/* The bytes of the archive that the plan reads: *lo up to but without *hi. */
int aceapex_gpu_plan_input_window(const aceapex_gpu_plan* plan, uint64_t* lo, uint64_t* hi);

size_t aceapex_gpu_output_bytes(const aceapex_gpu_plan* plan);
size_t aceapex_gpu_temp_bytes(const aceapex_gpu_plan* plan);
size_t aceapex_gpu_range_temp_bytes(const aceapex_gpu_plan* plan, uint64_t max_length);
size_t aceapex_gpu_windows_temp_bytes(const aceapex_gpu_plan* plan, uint64_t max_windows,
                                      uint32_t window_len);

/* Decodes all that the plan covers. */
int aceapex_gpu_decompress_async(const aceapex_gpu_plan* plan, const void* d_in, void* d_out,
                                 void* d_temp, int* d_status, unsigned flags, cudaStream_t stream);

/* Decodes `length` bytes from `offset`. An empty range, or one past the end, is E_ARGS. */
int aceapex_gpu_decompress_range_async(const aceapex_gpu_plan* plan, const void* d_in,
                                       uint64_t offset, uint64_t length, void* d_out, void* d_temp,
                                       int* d_status, cudaStream_t stream);

/* Decodes `window_len` bytes from each of `n` offsets, back to back. */
int aceapex_gpu_decompress_windows_async(const aceapex_gpu_plan* plan, const void* d_in,
                                         const uint64_t* d_offsets, uint32_t n, uint32_t window_len,
                                         void* d_out, void* d_temp, int* d_status,
                                         cudaStream_t stream);

/* What follows is apexz's own: batches of reads by number, from an archive of FASTQ. */

/* For aceapex_gpu_plan_create: also uploads the index of the reads. Other data is E_ARGS. */
#define APEXZ_GPU_INDEX_READS (UINT64_C(1) << 32)

/* Both are 0 for a plan without that index. */
uint64_t apexz_gpu_read_count(const aceapex_gpu_plan* plan);
size_t apexz_gpu_reads_temp_bytes(const aceapex_gpu_plan* plan, uint32_t max_reads);

/* Writes `n` rows of `width` bases to d_out, and then `n` rows of as many quality scores. A short
 * read is padded with zeros and a long one is cut off; d_lengths gets the whole length of each.
 * Reads count from 0. A number past the last gets an empty row, and sets STATUS_RANGE. */
int apexz_gpu_reads_async(const aceapex_gpu_plan* plan, const void* d_in, const uint64_t* d_numbers,
                          uint32_t n, uint32_t width, void* d_out, uint32_t* d_lengths,
                          void* d_temp, int* d_status, cudaStream_t stream);

#ifdef __cplusplus
}

/* As in early releases, which had no flags. */
inline aceapex_gpu_plan* aceapex_gpu_plan_create(const void* host, size_t size) {
    return aceapex_gpu_plan_create(host, size, 0);
}
#endif
#endif
