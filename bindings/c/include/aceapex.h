/* Writes and reads .aet archives, with the interface of ACEAPEX. Link -laceapex.
 *
 * The codes and the other decoding calls are in aceapex_decode.h. */
#ifndef ACEAPEX_H
#define ACEAPEX_H

#include "aceapex_decode.h"

/* The release of ACEAPEX whose interface this is. */
#define ACEAPEX_VERSION_MAJOR 2
#define ACEAPEX_VERSION_MINOR 6
#define ACEAPEX_VERSION_PATCH 7
#define ACEAPEX_VERSION_STRING "2.6.7"

/* Checks the header's hash once all has been written. */
#define ACEAPEX_STREAM_VERIFY 1u

#ifdef __cplusplus
extern "C" {
#endif

/* Room that is enough for any `src_size` bytes at any level. */
size_t aceapex_compress_bound(size_t src_size);

/* Returns the archive's size. Level 2 is the default, 1 is quicker, and 11 to 18 write the fast
 * profile. `threads` of 0 or less means 8; the archive does not depend on it. */
int64_t aceapex_compress(const void* src, size_t src_size, void* dst, size_t dst_capacity,
                         int level, int threads);

/* aceapex_decompress_ex with no flags. */
int64_t aceapex_decompress_mt(const void* src, size_t src_size, void* dst, size_t dst_capacity,
                              int threads);

/* Reads up to `len` bytes of the archive at `offset`, and returns how many. 0 or less fails. */
typedef int64_t (*aceapex_read_fn)(void* ctx, uint64_t offset, void* buf, size_t len);
/* Takes the next bytes of the original, and returns 0 to go on. */
typedef int (*aceapex_write_fn)(void* ctx, const void* buf, size_t len);

/* Decodes everything in bounded memory, and returns its size. Block checksums are not read.
 *
 * Callbacks run one at a time, on any of the call's threads, and must not throw or longjmp.
 * A failed write or a null callback is ACEAPEX_ERR_BUFFER; a failed read is ACEAPEX_ERR_DATA. */
int64_t aceapex_decompress_stream(aceapex_read_fn read_fn, void* read_ctx,
                                  aceapex_write_fn write_fn, void* write_ctx, int threads,
                                  unsigned flags);

/* An archive with its entropy coding undone, and its matches still to be copied. */
typedef struct aceapex_streams {
    uint8_t *lit, *off, *len, *cmd;
    uint64_t lit_sz, off_sz, len_sz, cmd_sz;
    void* boffs_vec;   /* private */
    const void* boffs; /* eight uint64_t a block: its start in each stream, then its lengths */
    size_t num_blocks;
    uint32_t block_size;
    uint64_t orig_size;
} aceapex_streams_t;

/* Returns 0 or a code. The fast profile has no streams, and is ACEAPEX_ERR_DATA. */
int aceapex_decode_streams(const void* src, size_t src_size, aceapex_streams_t* out);
void aceapex_streams_free(aceapex_streams_t* streams);

#ifdef __cplusplus
}
#endif
#endif
