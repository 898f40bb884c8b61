/* fsz/fsz.h without a GPU. */
#include <fsz/fsz.h>
#include <math.h>

#include "check.h"

enum { N = 600, HEADER_SIZE = 56, BOUND_AT = 40 };

static void writes_the_bytes_of_fsz(void) {
    const float* values = (const float*)load("spec/fixtures/fsz/v1_compatible.f32").data;
    const bytes file = load("spec/fixtures/fsz/v1_compatible.fsz");
    const bytes cmp = allocate(fsz_max_compressed_bytes(N));
    float eb, out[N];
    size_t size;
    memcpy(&eb, file.data + BOUND_AT, sizeof eb);
    CHECK(fsz_compress_hostptr(values, cmp.data, N, eb, &size) == FSZ_STATUS_OK);
    CHECK(size == file.size - HEADER_SIZE);
    SAME(cmp.data, file.data + HEADER_SIZE, size);

    for (size_t given = 0; given <= cmp.size; ++given) {
        memset(out, 0xFF, sizeof out);
        const fsz_status_t status = fsz_decompress_hostptr(out, cmp.data, given, N, eb);
        CHECK(status == (given < size ? FSZ_STATUS_INVALID_ARGUMENT : FSZ_STATUS_OK));
        for (int i = 0; given >= size && i < N; ++i) CHECK(fabsf(out[i] - values[i]) < 1.01f * eb);
    }
}

static void noise_fits(void) {
    double values[N], out[N];
    const bytes cmp = allocate(fsz_max_compressed_bytes(N));
    size_t size;
    for (int i = 0; i < N; ++i) values[i] = rand() % (1 << 30) + (1 << 29);
    CHECK(fsz_compress_hostptr_f64(values, cmp.data, N, 0.5, &size) == FSZ_STATUS_OK);
    CHECK(fsz_decompress_hostptr_f64(out, cmp.data, cmp.size, N, 0.5) == FSZ_STATUS_OK);
    SAME(out, values, sizeof out);
}

static void arguments(void) {
    const fsz_status_t invalid = FSZ_STATUS_INVALID_ARGUMENT;
    float one = 1;
    unsigned char cmp[1040];
    size_t size;
    CHECK(fsz_compress_hostptr(NULL, cmp, 1, 1, &size) == invalid);
    CHECK(fsz_compress_hostptr(&one, NULL, 1, 1, &size) == invalid);
    CHECK(fsz_compress_hostptr(&one, cmp, 1, 1, NULL) == invalid);
    CHECK(fsz_compress_hostptr(&one, cmp, 0, 1, &size) == invalid);
    CHECK(fsz_compress_hostptr(&one, cmp, SIZE_MAX, 1, &size) == invalid);
    CHECK(fsz_compress_hostptr(&one, cmp, 1, 0, &size) == invalid);
    CHECK(fsz_compress_hostptr(&one, cmp, 1, NAN, &size) == invalid);
    CHECK(fsz_decompress_hostptr(NULL, cmp, 8, 1, 1) == invalid);

    /* The device calls judge their arguments before they look for a GPU. */
    fsz_workspace_t* ws;
    fsz_compress_result_t result = fsz_make_result(257, 99);
    CHECK(result.cmp_size == 99 && result.num_tiles == 2 && result.data_offset == 16);
    CHECK(fsz_decompress(&one, cmp, 1, 1, &result, NULL, NULL) == invalid);
    CHECK(fsz_decompress(&one, cmp, 1, 1, NULL, NULL, NULL) == invalid);
    CHECK(fsz_compress(NULL, cmp, 1, 1, NULL, NULL, &result) == invalid);
    CHECK(fsz_workspace_create(&ws, 0) == invalid && fsz_workspace_create(NULL, 1) == invalid);
    const fsz_status_t status = fsz_workspace_create(&ws, 5);
    CHECK(status == (ws ? FSZ_STATUS_OK : FSZ_STATUS_CUDA_ERROR));
    CHECK(fsz_workspace_capacity(ws) == (ws ? 5 : 0));
    fsz_workspace_destroy(ws);
}

int main(void) {
    CHECK(strcmp(fsz_version(), FSZ_VERSION_STRING) == 0);
    CHECK(strcmp(fsz_status_string(FSZ_STATUS_TOO_LARGE), "compressed stream too large") == 0);
    CHECK(strcmp(fsz_status_string((fsz_status_t)6), "unknown") == 0);
    CHECK(fsz_max_compressed_bytes(0) == 0 && fsz_max_compressed_bytes(257) == 2080);
    CHECK(fsz_num_tiles(256) == 1);
    writes_the_bytes_of_fsz();
    noise_fits();
    arguments();
}
