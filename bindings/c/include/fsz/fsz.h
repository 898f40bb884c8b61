/* Error-bounded floats, with the interface and the very bytes of FSZ 1.0.0. Link -lfsz.
 *
 * The calls take an absolute bound `eb`, and a bare payload: the caller keeps `n`, `eb` and the
 * type. As in FSZ, a value can miss the bound, and NaN is lost. apexz.h has the strict bound. */
#ifndef FSZ_FSZ_H
#define FSZ_FSZ_H

#include <stddef.h>
#include <stdint.h>

#include "../apexz_cuda.h"

/* The release of FSZ whose interface this is. */
#define FSZ_VERSION_MAJOR 1
#define FSZ_VERSION_MINOR 0
#define FSZ_VERSION_PATCH 0
#define FSZ_VERSION_STRING "1.0.0"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fsz_status {
    FSZ_STATUS_OK = 0,
    FSZ_STATUS_INVALID_ARGUMENT = 1, /* also a payload that is cut short */
    FSZ_STATUS_OUT_OF_MEMORY = 2,    /* on the host */
    FSZ_STATUS_WORKSPACE_TOO_SMALL = 3,
    FSZ_STATUS_CUDA_ERROR = 4, /* also no GPU, or too little memory on it */
    FSZ_STATUS_TOO_LARGE = 5   /* a payload of 4 GiB or more */
} fsz_status_t;

typedef struct fsz_compress_result {
    size_t cmp_size;    /* the payload's bytes */
    size_t num_tiles;   /* of 256 values */
    size_t data_offset; /* where the table ends and the records start */
} fsz_compress_result_t;

const char* fsz_version(void);
const char* fsz_status_string(fsz_status_t status);
size_t fsz_num_tiles(size_t n);

/* The room that the output of a compression must have, for either type. */
size_t fsz_max_compressed_bytes(size_t n);

/* The result that compressing `n` values to `cmp_size` bytes gave. */
fsz_compress_result_t fsz_make_result(size_t n, size_t cmp_size);

/* Host memory. These run on every core of the CPU, and need no GPU. */

fsz_status_t fsz_compress_hostptr(const float* in, unsigned char* cmp, size_t n, float eb,
                                  size_t* cmp_size);
fsz_status_t fsz_compress_hostptr_f64(const double* in, unsigned char* cmp, size_t n, double eb,
                                      size_t* cmp_size);
fsz_status_t fsz_decompress_hostptr(float* out, const unsigned char* cmp, size_t cmp_size, size_t n,
                                    float eb);
fsz_status_t fsz_decompress_hostptr_f64(double* out, const unsigned char* cmp, size_t cmp_size,
                                        size_t n, double eb);

/* Device memory. A null workspace makes a call create and free its own. Give each stream its own
 * workspace, or a decompression first waits for the whole card. Kernels are loaded once for each
 * card and process, so no call may follow cudaDeviceReset. */

/* Serves both types and up to `max_n` values, one call at a time, on the card that was current. */
typedef struct fsz_workspace fsz_workspace_t;

fsz_status_t fsz_workspace_create(fsz_workspace_t** out, size_t max_n);
/* Null is allowed. */
void fsz_workspace_destroy(fsz_workspace_t* ws);
/* Null gives 0. */
size_t fsz_workspace_capacity(const fsz_workspace_t* ws);

/* These wait for the stream. */
fsz_status_t fsz_compress(const float* d_in, unsigned char* d_cmp, size_t n, float eb,
                          fsz_workspace_t* ws, cudaStream_t stream, fsz_compress_result_t* result);
fsz_status_t fsz_compress_f64(const double* d_in, unsigned char* d_cmp, size_t n, double eb,
                              fsz_workspace_t* ws, cudaStream_t stream,
                              fsz_compress_result_t* result);

/* With a workspace these only queue the work. A payload that needs more than `cmp_size` bytes then
 * gives NaN for every value; without one, the call waits and reports it. With one, a graph can
 * capture the call. */
fsz_status_t fsz_decompress(float* d_out, const unsigned char* d_cmp, size_t n, float eb,
                            const fsz_compress_result_t* result, fsz_workspace_t* ws,
                            cudaStream_t stream);
fsz_status_t fsz_decompress_f64(double* d_out, const unsigned char* d_cmp, size_t n, double eb,
                                const fsz_compress_result_t* result, fsz_workspace_t* ws,
                                cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
