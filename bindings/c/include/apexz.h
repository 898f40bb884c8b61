/* apexz: verified regions, named sequences, and floats within a guaranteed bound. Link -lapexz.
 *
 * Any number of threads may use one open archive or array at once. `threads` is the most that one
 * call uses, or 0 for one a core. After a failure an output's content means nothing, and a buffer
 * or handle that was asked for is null. */
#ifndef APEXZ_H
#define APEXZ_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum apexz_status {
    APEXZ_OK = 0,
    APEXZ_ERROR_ARGUMENT = 1, /* a null pointer, a bad option, an unknown name, the wrong type */
    APEXZ_ERROR_DAMAGED = 2,  /* the file is damaged, or of another kind */
    APEXZ_ERROR_RANGE = 3,    /* the request passes the end of the data */
    APEXZ_ERROR_BUFFER = 4,   /* the output is too small */
    APEXZ_ERROR_MEMORY = 5,   /* the system or the memory limit refused a buffer */
    APEXZ_ERROR_IO = 6,
    APEXZ_ERROR_INTERNAL = 7 /* a bug in apexz */
} apexz_status;

const char* apexz_version(void);

/* Why this thread's last failed call failed. The text lasts until its next failure. */
const char* apexz_last_error(void);

/* What a user should be told about this thread's last successful call that compressed data or opened
 * a file: one warning to a line, or "" for none. An example is a fill value that was not declared and
 * has widened a relative bound. The text lasts until the next such call. */
const char* apexz_last_warning(void);

/* Bytes from the library. A zero follows them, so text can be used as a string. */
typedef struct apexz_buffer {
    char* data;
    size_t size;
} apexz_buffer;

/* Frees and empties the buffer. An empty one is allowed. */
void apexz_buffer_free(apexz_buffer* buffer);

/* How to open a file. Start from all zeros, which are the defaults; so is a null pointer. */
typedef struct apexz_read_options {
    /* The largest buffer that an archive may make the library allocate, in bytes. By default a
     * result may take 16 GiB, and scratch an amount that grows with the file. Arrays are read into
     * the caller's memory, and need no limit. */
    uint64_t memory_limit;
    int threads;
    uint64_t reserved[4];
} apexz_read_options;

/* ---- Lossless archives (.aet and .apz) ---- */

/* The dense profile writes .apz, and the others write .aet. There is no profile 3. */
enum {
    APEXZ_PROFILE_DEFAULT = 0,
    APEXZ_PROFILE_OPEN = 1,
    APEXZ_PROFILE_FAST = 2,
    APEXZ_PROFILE_DENSE = 4
};

/* Start from all zeros, which are the defaults. */
typedef struct apexz_options {
    int profile;
    int level;           /* 1 to 9, or to 8 in the fast profile */
    uint32_t block_size; /* 4 KiB to 64 MiB, or to 1 MiB in the fast profile */
    int threads;
    uint64_t reserved[4];
} apexz_options;

/* Writes an archive with block checksums, and for FASTA or FASTQ an index of names.
 * `options` may be null. */
apexz_status apexz_compress(const void* data, size_t size, const apexz_options* options,
                            apexz_buffer* out);

typedef struct apexz_archive apexz_archive;

apexz_status apexz_archive_open(const char* path, const apexz_read_options* options,
                                apexz_archive** out);
/* `data` must stay as it is until the archive is closed. */
apexz_status apexz_archive_open_memory(const void* data, size_t size,
                                       const apexz_read_options* options, apexz_archive** out);
/* Null is allowed. */
void apexz_archive_close(apexz_archive* archive);

/* The bytes of the original, as the header claims them. */
uint64_t apexz_archive_size(const apexz_archive* archive);

/* The same, fit to allocate by. It fails above the memory limit, and if a small file claims a huge
 * size that its tables and its last block do not bear out. */
apexz_status apexz_archive_checked_size(const apexz_archive* archive, size_t* size);

/* Whether the archive has block checksums, against which each read is then checked. One from
 * ACEAPEX has none: only a read of the whole is checked, against the header's hash. */
int apexz_archive_is_verified(const apexz_archive* archive);

/* Reads exactly `size` bytes of the original, from `offset`. */
apexz_status apexz_archive_read(const apexz_archive* archive, uint64_t offset, void* out,
                                size_t size);

/* Checks every block, the hash, the tables and the trailer. */
apexz_status apexz_archive_verify(const apexz_archive* archive);

/* ---- Members: the named parts of an .apz archive, such as the files that it was made from ---- */

/* It is 0 for an .aet archive, and for what apexz_compress writes. */
apexz_status apexz_member_count(const apexz_archive* archive, uint64_t* count);

/* The name of member `number`, from 0, in UTF-8. It is data from the file: check it before you use
 * it as a path. */
apexz_status apexz_member_name(const apexz_archive* archive, uint64_t number, apexz_buffer* out);

/* Where member `number` lies in the original. */
apexz_status apexz_member_range(const apexz_archive* archive, uint64_t number, uint64_t* offset,
                                uint64_t* size);

/* Opens the member with this name as an archive whose original is that member alone. It shares the
 * file or the memory of `archive`. Close both, in any order. */
apexz_status apexz_member_open(const apexz_archive* archive, const char* name, apexz_archive** out);

/* ---- Sequences, in archives of FASTA or FASTQ ----
 *
 * If the archive stores no index, the first of these calls builds one by decoding it all. */

apexz_status apexz_sequence_count(const apexz_archive* archive, uint64_t* count);

/* The name of record `number`, from 0, and its count of bases unless `length` is null. */
apexz_status apexz_sequence_name(const apexz_archive* archive, uint64_t number, apexz_buffer* out,
                                 uint64_t* length);

/* What follows the name in the header of record `number`, without white space around it. */
apexz_status apexz_sequence_description(const apexz_archive* archive, uint64_t number,
                                        apexz_buffer* out);

/* The bases, without line ends, of "name", "name:start" or "name:start-end". As in samtools,
 * positions count from 1 and include the end, a range from 0 is empty, and a region is cut at the
 * end of its record. */
apexz_status apexz_sequence_bases(const apexz_archive* archive, const char* region,
                                  apexz_buffer* out);

/* The same for the quality scores of FASTQ. */
apexz_status apexz_sequence_qualities(const apexz_archive* archive, const char* region,
                                      apexz_buffer* out);

/* ---- Windows: equally long runs of bases from the contigs of a genome or a cohort ---- */

/* All count from 0. An archive without members has just member 0. */
typedef struct apexz_window {
    uint32_t member;
    uint32_t contig; /* within the member */
    int64_t start;   /* the lowest base, on either strand */
    int reverse;     /* not 0 for the reverse complement */
} apexz_window;

typedef enum apexz_encoding {
    APEXZ_ENCODING_BYTES = 0,  /* the letters; padding is 0 */
    APEXZ_ENCODING_TOKENS = 1, /* 0 to 3 for ACGT in either case, 4 for others, 5 for padding */
    APEXZ_ENCODING_ONE_HOT = 2 /* four bytes a letter, all 0 for others and for padding */
} apexz_encoding;

typedef struct apexz_rows {
    size_t length;        /* the letters of a window */
    int encoding;         /* an apexz_encoding */
    int pad;              /* not 0 if windows may pass the ends of their contigs */
    uint64_t reserved[4]; /* zero */
} apexz_rows;

typedef struct apexz_sampling {
    uint64_t seed;
    uint64_t first;            /* the number of the first window in the seed's series */
    double reverse_complement; /* the probability of the other strand */
    double max_n;              /* the largest share of letters other than ACGT; 1 allows all */
} apexz_sampling;

/* The number of the first contig with this name in `member`, and its bases unless `length` is
 * null. */
apexz_status apexz_contig_find(const apexz_archive* archive, uint32_t member, const char* name,
                               uint32_t* contig, uint64_t* length);

/* Fills `out`, whose `size` is exactly that of `count` rows. */
apexz_status apexz_windows_read(const apexz_archive* archive, const apexz_window* windows,
                                size_t count, const apexz_rows* rows, void* out, size_t size);

/* The same for windows that are drawn uniformly from all that lie within a contig. Their places go
 * to `windows` unless that is null. */
apexz_status apexz_windows_sample(const apexz_archive* archive, const apexz_sampling* sampling,
                                  apexz_window* windows, size_t count, const apexz_rows* rows,
                                  void* out, size_t size);

/* ---- Float arrays (.fsz and .apz) ---- */

/* The low byte of each is the size of a value. Only .apz has the two types of 16 bits. */
typedef enum apexz_type {
    APEXZ_F32 = 4,
    APEXZ_F64 = 8,
    APEXZ_F16 = 2,
    APEXZ_BF16 = 0x102
} apexz_type;

#define APEXZ_MAX_RANK 8

/* Start from all zeros, and set one of the two bounds. */
typedef struct apexz_float_options {
    double absolute;
    double relative; /* a share of max - min */
    double fill;     /* the value that marks missing data, if has_fill */
    int has_fill;
    int threads;
    uint64_t reserved[4];
} apexz_float_options;

/* Writes an .fsz file with checksums. Each finite value returns within the bound; NaN, infinities and
 * the fill value return bit for bit. `dims` has `rank` extents, the slowest axis first. */
apexz_status apexz_float_compress(apexz_type type, const void* values, const uint64_t* dims,
                                  size_t rank, const apexz_float_options* options,
                                  apexz_buffer* out);

/* An open array, in either container. */
typedef struct apexz_array apexz_array;

/* Start from all zeros, and set one of the four bounds. */
typedef struct apexz_field_options {
    double absolute;
    double relative;  /* a share of max - min */
    double psnr;      /* at least this many decibels */
    double pointwise; /* a share of each value's own magnitude */
    double fill;      /* the value that marks missing data, if has_fill */
    int has_fill;
    int level; /* 1 (fixed filters) to 9, or 0 for the default */
    int threads;
    const apexz_array* model; /* an earlier .apz array whose filters are to be used, or null */
    uint64_t reserved[4];
} apexz_field_options;

/* As apexz_float_compress, but writes .apz, which is much smaller and slower. No value leaves the
 * range of the original, and the least value returns exactly. */
apexz_status apexz_field_compress(apexz_type type, const void* values, const uint64_t* dims,
                                  size_t rank, const apexz_field_options* options,
                                  apexz_buffer* out);

apexz_status apexz_array_open(const char* path, const apexz_read_options* options,
                              apexz_array** out);
/* `data` must stay as it is until the array is closed. */
apexz_status apexz_array_open_memory(const void* data, size_t size,
                                     const apexz_read_options* options, apexz_array** out);
/* Null is allowed. */
void apexz_array_close(apexz_array* array);

typedef struct apexz_array_info {
    apexz_type type;
    int rank;
    uint64_t dims[APEXZ_MAX_RANK]; /* 1 beyond the rank */
    uint64_t count;
    double bound;         /* absolute; infinite under a pointwise bound */
    int is_verified;      /* whether the bound is guaranteed, and reads are checked */
    int is_fortran_order; /* whether the first axis is the fastest as stored */
} apexz_array_info;

apexz_status apexz_array_describe(const apexz_array* array, apexz_array_info* out);

/* Reads `count` values from number `start`, in stored order. `type` must be the array's. */
apexz_status apexz_array_read(const apexz_array* array, uint64_t start, apexz_type type, void* out,
                              size_t count);

/* Reads a slice as NumPy writes it, such as "10:20, :, 5", in C order. `out` has room for
 * `capacity` values. `count`, unless null, gets their number, with APEXZ_ERROR_BUFFER too. */
apexz_status apexz_array_slice(const apexz_array* array, const char* slice, apexz_type type,
                               void* out, size_t capacity, uint64_t* count);

#ifdef __cplusplus
}
#endif
#endif
