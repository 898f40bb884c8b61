/* aceapex_decode.h, from either library. The conformance suite runs it on every fixture. */
#include <aceapex_decode.h>

#include "check.h"

/* ACEAPEX reads nothing behind an archive, and the hash only on request. */
static void leniency(const char* name, int passes_unchecked, int passes_checked) {
    char path[99];
    snprintf(path, sizeof path, "spec/fixtures/acepx2/bad/%s.aet", name);
    const bytes file = load(path), out = allocate(1 << 20);
    CHECK((aceapex_decompress(file.data, file.size, out.data, out.size) >= 0) == passes_unchecked);
    CHECK((aceapex_decompress_ex(file.data, file.size, out.data, out.size, 1,
                                 ACEAPEX_VERIFY_XXH3) >= 0) == passes_checked);
    free(file.data);
    free(out.data);
}

static void arguments(void) {
    const bytes file = load("spec/fixtures/acepx2/open_text_trailer.aet");
    const size_t size = (size_t)aceapex_decoded_size(file.data, file.size);
    unsigned char *whole = allocate(size).data, out[30];
    CHECK(aceapex_decompress(file.data, file.size, whole, size - 1) == ACEAPEX_ERR_BUFFER);
    CHECK(aceapex_decompress_ex(file.data, file.size, whole, size, 0, 2) == ACEAPEX_ERR_BUFFER);
    CHECK(aceapex_decompress(file.data, file.size, NULL, size) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decompress(NULL, file.size, whole, size) == ACEAPEX_ERR_DATA);
    const size_t cuts[] = {0, 67, 68, file.size / 2, file.size - 100, file.size - 1};
    for (int i = 0; i < 6; ++i)
        CHECK(aceapex_decompress(file.data, cuts[i], whole, size) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decompress(file.data, file.size, whole, size) == (int64_t)size);

    CHECK(aceapex_decompress_region(file.data, file.size, out, 9, 0, 10) == ACEAPEX_ERR_BUFFER);
    CHECK(aceapex_decompress_region(file.data, file.size, out, 9, size - 8, 9) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decompress_region(file.data, file.size, out, 9, -1, 9) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decompress_region(file.data, file.size, NULL, 0, size + 5, 0) == 0);

    aceapex_range_t ranges[] = {{size - 10, 10, out, 7},
                                {size - 9, 10, out + 10, 7},
                                {0, 10, NULL, 7},
                                {size + 1, 0, NULL, 7},
                                {3, 10, out + 20, 7}};
    CHECK(aceapex_decompress_ranges(file.data, file.size, ranges, 5, 0) == 2 + IS_DECODE_ONLY);
    const int64_t written[] = {10, ACEAPEX_ERR_DATA, ACEAPEX_ERR_DATA, 0, 10};
    for (int i = 0; i < 5; ++i) CHECK(ranges[i].written == written[i]);
    SAME(out, whole + size - 10, 10);
    SAME(out + 20, whole + 3, 10);
    CHECK(aceapex_decompress_ranges(file.data, 60, ranges, 5, 0) == ACEAPEX_ERR_DATA);

    aceapex_dec_t* decoder = aceapex_dec_open(file.data, file.size);
    CHECK(aceapex_dec_ranges(decoder, ranges, 5) == 3);
    aceapex_dec_close(decoder);
    CHECK(aceapex_dec_open(file.data, 60) == NULL);
    CHECK(aceapex_dec_size(NULL) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_dec_region(NULL, out, 1, 0, 1) == ACEAPEX_ERR_DATA);
    aceapex_dec_close(NULL);
}

static void apz_is_refused(void) {
    const bytes file = load(BUNDLE), out = allocate(1 << 20);
    CHECK(aceapex_decoded_size(file.data, file.size) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decompress(file.data, file.size, out.data, out.size) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_decompress_region(file.data, file.size, out.data, 9, 0, 9) == ACEAPEX_ERR_DATA);
    CHECK(aceapex_dec_open(file.data, file.size) == NULL);
}

int main(void) {
    arguments();
    apz_is_refused();
    leniency("A2", 1, 0);
    leniency("A3", 1, 1);
    leniency("A6", 1, 1);
    leniency("X1", 1, 0);
    leniency("checksum_block", 0, 0);
}
