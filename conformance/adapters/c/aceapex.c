/* Archives through aceapex_decode.h, from either library. All its calls must agree. */
#include <aceapex_decode.h>

#include "batch.h"

static void check_other_calls(bytes file, bytes whole) {
    const size_t at = whole.size / 3, len = whole.size / 2;
    const bytes part = allocate(whole.size + 1);
    CHECK(aceapex_decompress(file.data, file.size, part.data, part.size) == (int64_t)whole.size);
    CHECK(memcmp(part.data, whole.data, whole.size) == 0);
    CHECK(aceapex_decompress_region(file.data, file.size, part.data, len, at, len) == (int64_t)len);
    CHECK(memcmp(part.data, whole.data + at, len) == 0);

    aceapex_dec_t* decoder = aceapex_dec_open(file.data, file.size);
    CHECK(aceapex_dec_size(decoder) == (int64_t)whole.size);
    CHECK(aceapex_dec_region(decoder, part.data, len, len, at) == (int64_t)at);
    CHECK(memcmp(part.data, whole.data + len, at) == 0);
    aceapex_dec_close(decoder);
    free(part.data);
}

static const char* decode(bytes file, bytes* out) {
    int64_t size = aceapex_decoded_size(file.data, file.size);
    if (size >= 0) {
        *out = allocate((size_t)size);
        size = aceapex_decompress_ex(file.data, file.size, out->data, out->size, 2,
                                     ACEAPEX_VERIFY_XXH3);
    }
    if (size == ACEAPEX_ERR_DATA) return "ACEAPEX_ERR_DATA";
    CHECK(size == (int64_t)out->size);
    check_other_calls(file, *out);
    return NULL;
}
