/* Decodes .aet archives in memory, with the interface of ACEAPEX's decode-only library.
 *
 * Link -laceapex_decode, which starts no thread, or -laceapex, which has these functions too.
 * A function returns a count, or one of the negative codes. Outputs must not overlap anything.
 * If the archive has block checksums, each block that a call decodes is checked.
 * A bug in libaceapex_decode would abort the process, where libaceapex returns a code.
 * An .apz archive is ACEAPEX_ERR_DATA here, as it is to ACEAPEX: apexz.h reads it. */
#ifndef ACEAPEX_DECODE_H
#define ACEAPEX_DECODE_H

#include <stddef.h>
#include <stdint.h>

/* The release of ACEAPEX whose interface this is. */
#define ACEAPEX_DECODE_VERSION "2.6.7"

#define ACEAPEX_OK 0
#define ACEAPEX_ERR_BUFFER (-1) /* the output is too small, or a flag is unknown */
#define ACEAPEX_ERR_DATA (-2)   /* a damaged archive, a range past the end, or a null pointer */
#define ACEAPEX_ERR_MEMORY (-3)

/* Checks the output against the hash in the archive's header. */
#define ACEAPEX_VERIFY_XXH3 1u

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aceapex_range {
    uint64_t offset;
    uint64_t length;
    void* dst;       /* room for `length` bytes */
    int64_t written; /* set to `length`, or to a code */
} aceapex_range_t;

/* The size of the original, once the header and the block table have passed their checks. */
int64_t aceapex_decoded_size(const void* src, size_t src_size);

/* Decodes everything, and returns its size. The header's hash is not checked. */
int64_t aceapex_decompress(const void* src, size_t src_size, void* dst, size_t dst_capacity);

/* The same, with flags. With `threads` 0 there is one for each core; 1 starts none. */
int64_t aceapex_decompress_ex(const void* src, size_t src_size, void* dst, size_t dst_capacity,
                              int threads, unsigned flags);

/* Decodes `length` bytes from `offset`, and returns `length`. A range is never cut short. */
int64_t aceapex_decompress_region(const void* src, size_t src_size, void* dst, size_t dst_capacity,
                                  uint64_t offset, uint64_t length);

/* Decodes many ranges, in any order, and returns how many succeeded. A bad one fails alone.
 * An empty range counts in libaceapex_decode, and does not in libaceapex. */
int64_t aceapex_decompress_ranges(const void* src, size_t src_size, aceapex_range_t* ranges,
                                  size_t count, int threads);

/* An open archive, which keeps what it last decoded. It is the quick way to read many regions.
 * It serves one thread at a time. */
typedef struct aceapex_dec aceapex_dec_t;

/* Returns null on failure. `src` must stay as it is until the decoder is closed. */
aceapex_dec_t* aceapex_dec_open(const void* src, size_t src_size);
int64_t aceapex_dec_size(const aceapex_dec_t* decoder);
int64_t aceapex_dec_region(aceapex_dec_t* decoder, void* dst, size_t dst_capacity, uint64_t offset,
                           uint64_t length);
/* An empty range counts as a success. */
int64_t aceapex_dec_ranges(aceapex_dec_t* decoder, aceapex_range_t* ranges, size_t count);
/* Null is allowed. */
void aceapex_dec_close(aceapex_dec_t* decoder);

#ifdef __cplusplus
}
#endif
#endif
