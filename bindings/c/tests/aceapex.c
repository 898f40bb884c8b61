/* What aceapex.h adds to aceapex_decode.h. */
#include <aceapex.h>

#include "check.h"

static bytes compress(bytes data, int level) {
    bytes file = allocate(aceapex_compress_bound(data.size));
    CHECK(file.size >= data.size + data.size / 8 + 1024);
    const int64_t size = aceapex_compress(data.data, data.size, file.data, file.size, level, 0);
    CHECK(size > 0);
    file.size = (size_t)size;
    return file;
}

static void round_trip(bytes data, int level) {
    const bytes file = compress(data, level), out = allocate(data.size);
    CHECK(file.data[8] == (level >= 11 && level <= 18 && data.size ? 3 : 2));
    CHECK(aceapex_decompress_mt(file.data, file.size, out.data, out.size, 3) == (int64_t)out.size);
    SAME(out.data, data.data, data.size);
    CHECK(aceapex_compress(data.data, data.size, file.data, file.size - 1, level, 1) ==
          ACEAPEX_ERR_BUFFER);
    free(file.data);
    free(out.data);
}

static void levels(void) {
    const bytes dna = genome(1), noise = allocate(70000);
    for (size_t i = 0; i < noise.size; ++i) noise.data[i] = (unsigned char)(rand() >> 8);
    const int levels[] = {-1, 1, 2, 3, 4, 11, 18, 267};
    for (int i = 0; i < 8; ++i) {
        round_trip(dna, levels[i]);
        const size_t sizes[] = {0, 1, 4097, noise.size};
        for (int j = 0; j < 4; ++j) round_trip((bytes){noise.data, sizes[j]}, levels[i]);
    }
    CHECK(aceapex_compress(NULL, 1, noise.data, noise.size, 2, 1) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_compress(dna.data, 1, NULL, noise.size, 2, 1) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_compress_bound(SIZE_MAX) == SIZE_MAX);
}

static int64_t read_a_little(void* context, uint64_t offset, void* buf, size_t len) {
    const bytes* file = context;
    if (offset >= file->size) return 0;
    if (len > file->size - offset) len = file->size - offset;
    if (len > 1000) len = 1000;
    memcpy(buf, file->data + offset, len);
    return (int64_t)len;
}

/* Takes the bytes off the front of what is expected. */
static int expect(void* context, const void* buf, size_t len) {
    bytes* left = context;
    if (len > left->size || memcmp(buf, left->data, len) != 0) return 1;
    *left = (bytes){left->data + len, left->size - len};
    return 0;
}

static int64_t stream(bytes file, bytes expected, unsigned flags) {
    const int64_t result =
        aceapex_decompress_stream(read_a_little, &file, expect, &expected, 3, flags);
    CHECK(result < 0 || expected.size == 0);
    return result;
}

static void callbacks(bytes data, int level) {
    const bytes file = compress(data, level);
    CHECK(stream(file, data, ACEAPEX_STREAM_VERIFY) == (int64_t)data.size);
    CHECK(stream(file, (bytes){data.data, data.size / 2}, 0) == ACEAPEX_ERR_BUFFER);
    CHECK(stream((bytes){file.data, file.size / 2}, data, 0) == ACEAPEX_ERR_DATA);
    CHECK(stream(file, data, 2) == ACEAPEX_ERR_BUFFER);
    CHECK(aceapex_decompress_stream(NULL, NULL, expect, NULL, 1, 0) == ACEAPEX_ERR_BUFFER);
    file.data[28] ^= 1; /* the hash */
    CHECK(stream(file, data, 0) == (int64_t)data.size);
    CHECK(stream(file, data, ACEAPEX_STREAM_VERIFY) == ACEAPEX_ERR_DATA);
}

static void streams(void) {
    /* Every pair of bytes once, so nothing matches and the literals are the original. */
    bytes data = allocate(1 << 16);
    data.size = 0;
    for (int a = 0; a < 256; ++a) {
        data.data[data.size++] = (unsigned char)a;
        for (int b = a + 1; b < 256; ++b) {
            data.data[data.size++] = (unsigned char)a;
            data.data[data.size++] = (unsigned char)b;
        }
    }
    aceapex_streams_t got;
    bytes file = compress(data, 2);
    CHECK(aceapex_decode_streams(file.data, file.size, &got) == ACEAPEX_OK);
    CHECK(got.orig_size == data.size && got.lit_sz == data.size && got.off_sz == 0);
    SAME(got.lit, data.data, data.size);
    aceapex_streams_free(&got);
    aceapex_streams_free(&got);

    data = genome(2);
    file = compress(data, 2);
    CHECK(aceapex_decode_streams(file.data, file.size, &got) == ACEAPEX_OK);
    CHECK(got.num_blocks == (data.size + got.block_size - 1) / got.block_size);
    const uint64_t* last = (const uint64_t*)got.boffs + 8 * (got.num_blocks - 1);
    const uint64_t sizes[] = {got.lit_sz, got.off_sz, got.len_sz, got.cmd_sz};
    for (int i = 0; i < 4; ++i) CHECK(last[i] + last[4 + i] == sizes[i]);
    SAME(got.lit, ">chr1", 5);
    aceapex_streams_free(&got);
    file = compress(data, 11);
    CHECK(aceapex_decode_streams(file.data, file.size, &got) == ACEAPEX_ERR_DATA);
}

static void damage_fails_one_range(void) {
    const bytes data = genome(1), file = compress(data, 11), out = allocate(data.size);
    file.data[200] ^= 1;
    aceapex_range_t ranges[] = {{data.size - 99, 99, out.data, 0}, {0, 9999, out.data + 99, 0}};
    CHECK(aceapex_decompress_ranges(file.data, file.size, ranges, 2, 0) == 1);
    CHECK(ranges[0].written == 99 && ranges[1].written == ACEAPEX_ERR_DATA);
    SAME(out.data, data.data + data.size - 99, 99);
}

static void apz_is_refused(void) {
    const bytes file = load(BUNDLE);
    aceapex_streams_t got;
    CHECK(stream(file, genome(1), 0) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decode_streams(file.data, file.size, &got) == ACEAPEX_ERR_DATA);
}

int main(void) {
    apz_is_refused();
    levels();
    callbacks(genome(20), 1);
    callbacks(genome(20), 11);
    streams();
    damage_fails_one_range();
}
