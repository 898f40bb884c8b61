/* aceapex_decode.h, from either library, on each folder of fixtures that is named. */
#include <aceapex_decode.h>

#include "check.h"

static void accepts(bytes file, size_t size) {
    const bytes whole = allocate(size), part = allocate(size);
    const int64_t all = (int64_t)size;
    CHECK(aceapex_decoded_size(file.data, file.size) == all);
    CHECK(aceapex_decompress_ex(file.data, file.size, whole.data, size, 2, ACEAPEX_VERIFY_XXH3) ==
          all);
    CHECK(aceapex_decompress(file.data, file.size, part.data, size + 1) == all);
    SAME(part.data, whole.data, size);

    const size_t at = size / 3, len = size / 2;
    CHECK(aceapex_decompress_region(file.data, file.size, part.data, len, at, len) == (int64_t)len);
    SAME(part.data, whole.data + at, len);
    aceapex_dec_t* decoder = aceapex_dec_open(file.data, file.size);
    CHECK(aceapex_dec_size(decoder) == all);
    CHECK(aceapex_dec_region(decoder, part.data, size, len, at) == (int64_t)at);
    SAME(part.data, whole.data + len, at);
    aceapex_dec_close(decoder);
    free(whole.data);
    free(part.data);
}

static void refuses(bytes file, const char* rule) {
    const bytes out = allocate(16 << 20);
    const int64_t unchecked = aceapex_decompress(file.data, file.size, out.data, out.size);
    const int64_t checked =
        aceapex_decompress_ex(file.data, file.size, out.data, out.size, 1, ACEAPEX_VERIFY_XXH3);
    /* ACEAPEX reads nothing behind an archive, and the hash only on request. */
    CHECK((unchecked >= 0) == (strstr("A2 A3 A6 X1", rule) != NULL));
    CHECK((checked >= 0) == (strstr("A3 A6", rule) != NULL));
    free(out.data);
}

/* A row starts with the name, and ends with the size or "refuse", and the hash or the rule. */
static void fixtures(const char* folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/manifest.tsv", folder);
    const bytes manifest = load(path);
    int rows = 0;
    strtok((char*)manifest.data, "\n");
    for (char* row; (row = strtok(NULL, "\n")); ++rows) {
        char* rule = strrchr(row, '\t');
        *rule++ = 0;
        const char* size = strrchr(row, '\t') + 1;
        snprintf(path, sizeof path, "%s/%.*s", folder, (int)strcspn(row, "\t"), row);
        puts(path);
        const bytes file = load(path);
        if (strcmp(size, "refuse") == 0)
            refuses(file, rule);
        else
            accepts(file, strtoul(size, NULL, 10));
        free(file.data);
    }
    CHECK(rows > 50);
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

int main(int argc, char** argv) {
    arguments();
    for (int i = 1; i < argc; ++i) fixtures(argv[i]);
}
