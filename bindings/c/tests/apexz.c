/* apexz.h. */
#include <apexz.h>
#include <math.h>

#include "check.h"

#define OK(call) CHECK((call) == APEXZ_OK)
#define FAILS(call, status, word) CHECK((call) == (status) && strstr(apexz_last_error(), (word)))

static const apexz_read_options one_thread = {.threads = 1};

static void regions(int profile) {
    const bytes data = genome(1), out = allocate(data.size);
    const apexz_options options = {.profile = profile, .level = 2, .block_size = 4096};
    apexz_buffer file;
    apexz_archive* archive;
    OK(apexz_compress(data.data, data.size, &options, &file));
    if (profile == APEXZ_PROFILE_DENSE) {
        SAME(file.data + 1, "APZ", 3);
    } else {
        CHECK(file.data[8] == (profile == APEXZ_PROFILE_FAST ? 3 : 2));
        SAME(file.data + 20, "\0\x10\0", 4); /* the block size */
    }
    OK(apexz_archive_open_memory(file.data, file.size, NULL, &archive));
    CHECK(apexz_archive_size(archive) == data.size && apexz_archive_is_verified(archive));
    OK(apexz_archive_verify(archive));
    OK(apexz_archive_read(archive, 0, out.data, data.size));
    SAME(out.data, data.data, data.size);
    OK(apexz_archive_read(archive, 4000, out.data, 200));
    SAME(out.data, data.data + 4000, 200);
    FAILS(apexz_archive_read(archive, data.size, out.data, 1), APEXZ_ERROR_RANGE, "passes the end");
    FAILS(apexz_archive_read(archive, 0, NULL, 1), APEXZ_ERROR_ARGUMENT, "`out`");
    apexz_archive_close(archive);

    file.data[file.size / 2] ^= 1;
    OK(apexz_archive_open_memory(file.data, file.size, &one_thread, &archive));
    CHECK(apexz_archive_read(archive, 1, out.data, data.size - 1) == APEXZ_ERROR_DAMAGED);
    CHECK(apexz_archive_verify(archive) == APEXZ_ERROR_DAMAGED);
    apexz_archive_close(archive);
    FAILS(apexz_archive_open_memory(file.data, file.size - 1, NULL, &archive), APEXZ_ERROR_DAMAGED,
          "cut short");
    CHECK(archive == NULL);
    apexz_buffer_free(&file);
    apexz_buffer_free(&file);
}

static void files_and_options(void) {
    apexz_archive* archive;
    apexz_buffer file;
    FAILS(apexz_archive_open("no such file", NULL, &archive), APEXZ_ERROR_IO, "cannot read");
    FAILS(apexz_archive_open(NULL, NULL, &archive), APEXZ_ERROR_ARGUMENT, "`path`");
    OK(apexz_archive_open("spec/fixtures/acepx2/bad/X1.aet", NULL, &archive));
    CHECK(!apexz_archive_is_verified(archive));
    const bytes out = allocate(apexz_archive_size(archive));
    FAILS(apexz_archive_read(archive, 0, out.data, out.size), APEXZ_ERROR_DAMAGED, "X1");
    apexz_archive_close(archive);

    const apexz_options bad[] = {
        {.profile = 3}, {.level = 10}, {.level = 257}, {.block_size = 1}, {.reserved = {1}}};
    for (int i = 0; i < 5; ++i)
        CHECK(apexz_compress("a", 1, &bad[i], &file) == APEXZ_ERROR_ARGUMENT && !file.data);
}

static void warnings(void) {
    const float values[] = {1, 2, -1e34f};
    const uint64_t count = 3;
    apexz_float_options options = {.relative = 1e-3};
    apexz_buffer file;
    OK(apexz_float_compress(APEXZ_F32, values, &count, 1, &options, &file));
    CHECK(strstr(apexz_last_warning(), "-1e34") && strstr(apexz_last_warning(), "has_fill"));
    apexz_buffer_free(&file);
    options.fill = -1e34, options.has_fill = 1;
    OK(apexz_float_compress(APEXZ_F32, values, &count, 1, &options, &file));
    CHECK(!*apexz_last_warning());
    apexz_buffer_free(&file);

    OK(apexz_compress(">a\nAC>b\nGT\n", 11, NULL, &file));
    CHECK(strstr(apexz_last_warning(), "line 2") != NULL);
    apexz_buffer_free(&file);
    apexz_archive* archive;
    OK(apexz_archive_open("spec/fixtures/acepx2/tail_without_trailer.aet", NULL, &archive));
    CHECK(strstr(apexz_last_warning(), "no trailer") != NULL);
    apexz_archive_close(archive);
}

static void memory_limit(void) {
    bytes fasta = allocate(4 << 20);
    memset(fasta.data, 'N', fasta.size);
    memcpy(fasta.data, ">gap\n", 5);
    const apexz_options small_blocks = {.profile = APEXZ_PROFILE_FAST, .block_size = 4096};
    apexz_read_options options = {.memory_limit = 100};
    apexz_buffer file, bases;
    apexz_archive* archive;
    size_t size;
    OK(apexz_compress(fasta.data, fasta.size, &small_blocks, &file));
    FAILS(apexz_archive_open_memory(file.data, file.size, &options, &archive), APEXZ_ERROR_MEMORY,
          "limit");

    options.memory_limit = 1 << 20;
    OK(apexz_archive_open_memory(file.data, file.size, &options, &archive));
    FAILS(apexz_archive_checked_size(archive, &size), APEXZ_ERROR_MEMORY, "limit");
    FAILS(apexz_sequence_bases(archive, "gap", &bases), APEXZ_ERROR_MEMORY, "limit");
    apexz_archive_close(archive);

    OK(apexz_archive_open_memory(file.data, file.size, NULL, &archive));
    CHECK(apexz_archive_checked_size(archive, &size) == APEXZ_OK && size == fasta.size);
    apexz_archive_close(archive);
    options.reserved[3] = 1;
    FAILS(apexz_archive_open_memory(file.data, file.size, &options, &archive), APEXZ_ERROR_ARGUMENT,
          "reserved");
}

static void is_text(apexz_buffer* buffer, const char* text) {
    CHECK(buffer->size == strlen(text) && strcmp(buffer->data, text) == 0);
    apexz_buffer_free(buffer);
}

static void sequences(int profile) {
    const apexz_options options = {.profile = profile};
    const char fastq[] = "@one first\nACGTA\n+\nIIHGF\n@two\nTTG\n+\n#AB\n";
    apexz_buffer file, text;
    apexz_archive* archive;
    uint64_t number;
    OK(apexz_compress(fastq, strlen(fastq), &options, &file));
    OK(apexz_archive_open_memory(file.data, file.size, NULL, &archive));
    CHECK(apexz_sequence_count(archive, &number) == APEXZ_OK && number == 2);
    CHECK(apexz_sequence_name(archive, 1, &text, &number) == APEXZ_OK && number == 3);
    is_text(&text, "two");
    CHECK(apexz_sequence_name(archive, 2, &text, NULL) == APEXZ_ERROR_RANGE);
    OK(apexz_sequence_description(archive, 0, &text));
    is_text(&text, "first");
    CHECK(apexz_sequence_description(archive, 2, &text) == APEXZ_ERROR_RANGE);
    OK(apexz_sequence_bases(archive, "one:2-4", &text));
    is_text(&text, "CGT");
    OK(apexz_sequence_qualities(archive, "two:2-99", &text));
    is_text(&text, "AB");
    FAILS(apexz_sequence_bases(archive, "three", &text), APEXZ_ERROR_ARGUMENT, "'three'");
    apexz_archive_close(archive);
}

static void windows(int profile) {
    const apexz_options options = {.profile = profile};
    const char fasta[] = ">a\nACGTN\nNAC\n>b\nGGGTTTAAACCC\n";
    apexz_buffer file;
    apexz_archive* archive;
    OK(apexz_compress(fasta, strlen(fasta), &options, &file));
    OK(apexz_archive_open_memory(file.data, file.size, NULL, &archive));

    apexz_window places[4] = {{.start = 2}, {.start = 10, .reverse = 1}};
    apexz_rows rows = {.length = 4, .encoding = APEXZ_ENCODING_TOKENS};
    uint64_t length;
    char out[16], again[16];
    CHECK(apexz_contig_find(archive, 0, "b", &places[1].contig, &length) == APEXZ_OK);
    CHECK(places[1].contig == 1 && length == 12);
    FAILS(apexz_contig_find(archive, 0, "c", &places[1].contig, NULL), APEXZ_ERROR_ARGUMENT, "'c'");
    FAILS(apexz_windows_read(archive, places, 2, &rows, out, 8), APEXZ_ERROR_ARGUMENT, "'b'");
    rows.pad = 1;
    CHECK(apexz_windows_read(archive, places, 2, &rows, out, 9) == APEXZ_ERROR_BUFFER);
    OK(apexz_windows_read(archive, places, 2, &rows, out, 8));
    SAME(out, "\2\3\4\4\5\5\2\2", 8);

    const apexz_sampling sampling = {.seed = 1, .reverse_complement = 0.5, .max_n = 0.25};
    rows.encoding = APEXZ_ENCODING_BYTES;
    OK(apexz_windows_sample(archive, &sampling, places, 4, &rows, out, 16));
    SAME(out, "TAAAACCCTTTATAAA", 16);
    OK(apexz_windows_read(archive, places, 4, &rows, again, 16));
    SAME(out, again, 16);
    OK(apexz_windows_sample(archive, &sampling, NULL, 4, &rows, again, 16));
    apexz_archive_close(archive);
    apexz_buffer_free(&file);
}

static void members(void) {
    const bytes licence = load("LICENSE-APACHE"), fasta = genome(1), out = allocate(fasta.size);
    apexz_archive *archive, *member;
    apexz_buffer text;
    uint64_t count, offset, size;
    OK(apexz_archive_open(BUNDLE, NULL, &archive));
    CHECK(apexz_member_count(archive, &count) == APEXZ_OK && count == 2);
    OK(apexz_member_name(archive, 1, &text));
    is_text(&text, "genome.fa");
    OK(apexz_member_range(archive, 1, &offset, &size));
    CHECK(offset == licence.size && size == fasta.size);
    OK(apexz_archive_read(archive, offset - 10, out.data, 15));
    SAME(out.data, licence.data + licence.size - 10, 10);
    SAME(out.data + 10, ">chr1", 5);
    CHECK(apexz_member_name(archive, 2, &text) == APEXZ_ERROR_RANGE);
    CHECK(apexz_member_range(archive, UINT64_MAX, &offset, &size) == APEXZ_ERROR_RANGE);
    FAILS(apexz_member_range(archive, 0, &offset, NULL), APEXZ_ERROR_ARGUMENT, "`size`");
    FAILS(apexz_member_open(archive, "\xff", &member), APEXZ_ERROR_ARGUMENT, "`name`");
    FAILS(apexz_member_open(archive, "genome", &member), APEXZ_ERROR_ARGUMENT, "'genome'");
    CHECK(member == NULL);

    OK(apexz_member_open(archive, "genome.fa", &member));
    apexz_archive_close(archive);
    CHECK(apexz_archive_size(member) == fasta.size);
    OK(apexz_archive_read(member, 0, out.data, out.size));
    SAME(out.data, fasta.data, fasta.size);
    OK(apexz_sequence_bases(member, "chr1:1-50", &text));
    SAME(text.data, strchr((const char*)fasta.data, '\n') + 1, 50);
    apexz_buffer_free(&text);
    apexz_archive_close(member);

    OK(apexz_archive_open("spec/fixtures/acepx2/open_text_trailer.aet", NULL, &archive));
    CHECK(apexz_member_count(archive, &count) == APEXZ_OK && count == 0);
    FAILS(apexz_member_open(archive, "text", &member), APEXZ_ERROR_ARGUMENT, "no members");
    apexz_archive_close(archive);
}

/* The archive holds a safetensors file, whose tensor is the sample's first map. */
static void tensors(void) {
    const bytes maps = load("samples/temperature_8x48x96.f32");
    static float out[48][96];
    apexz_archive *archive, *member;
    OK(apexz_archive_open("bindings/firmware/flash/tensor.apz", NULL, &archive));
    OK(apexz_member_open(archive, "map", &member));
    CHECK(apexz_archive_size(member) == sizeof out);
    OK(apexz_archive_read(member, 0, out, sizeof out));
    SAME(out, maps.data, sizeof out);
    OK(apexz_archive_read(member, 10 * sizeof out[0], out, sizeof out[0]));
    SAME(out, maps.data + 10 * sizeof out[0], sizeof out[0]);
    apexz_archive_close(member);
    apexz_archive_close(archive);
}

static void floats(void) {
    static float values[20][300], out[20][300];
    for (int i = 0; i < 6000; ++i) values[i / 300][i % 300] = (float)(i % 777) / 7;
    values[3][7] = NAN;
    values[4][7] = -9999;
    const uint64_t dims[9] = {20, 300};
    apexz_float_options options = {.relative = 1e-3, .fill = -9999, .has_fill = 1};
    apexz_buffer file;
    apexz_array* array;
    apexz_array_info info;
    OK(apexz_float_compress(APEXZ_F32, values, dims, 2, &options, &file));
    OK(apexz_array_open_memory(file.data, file.size, NULL, &array));
    OK(apexz_array_describe(array, &info));
    CHECK(info.type == APEXZ_F32 && info.rank == 2 && info.dims[1] == 300 && info.count == 6000);
    CHECK(fabs(info.bound - 0.776 / 7) < 1e-6 && info.is_verified && !info.is_fortran_order);
    OK(apexz_array_read(array, 0, APEXZ_F32, out, 6000));
    for (int i = 0; i < 6000; ++i) {
        const double was = values[i / 300][i % 300], is = out[i / 300][i % 300];
        CHECK(isnan(was) ? isnan(is) : fabs(is - was) <= (was < 0 ? 0 : info.bound));
    }

    float column[20];
    uint64_t count = 0;
    CHECK(apexz_array_slice(array, ":, 7", APEXZ_F32, NULL, 0, &count) == APEXZ_ERROR_BUFFER);
    CHECK(count == 20);
    OK(apexz_array_slice(array, ":, 7", APEXZ_F32, column, 20, NULL));
    for (int row = 0; row < 20; ++row) SAME(&column[row], &out[row][7], sizeof(float));
    CHECK(apexz_array_slice(array, "x", APEXZ_F32, column, 20, NULL) == APEXZ_ERROR_ARGUMENT);
    CHECK(apexz_array_read(array, 5999, APEXZ_F32, column, 2) == APEXZ_ERROR_RANGE);
    double wide;
    FAILS(apexz_array_read(array, 0, APEXZ_F64, &wide, 1), APEXZ_ERROR_ARGUMENT, "other float");
    apexz_array_close(array);
    apexz_buffer_free(&file);

    FAILS(apexz_float_compress(APEXZ_F32, values, dims, 9, &options, &file), APEXZ_ERROR_ARGUMENT,
          "axes");
    options.absolute = 1;
    FAILS(apexz_float_compress(APEXZ_F32, values, dims, 2, &options, &file), APEXZ_ERROR_ARGUMENT,
          "not both");
    OK(apexz_array_open("spec/fixtures/fsz/v2_fill.fsz", &one_thread, &array));
    OK(apexz_array_read(array, 599, APEXZ_F64, &wide, 1));
    apexz_array_close(array);
}

static void fields(void) {
    static double values[40][300], out[40][300];
    for (int i = 0; i < 12000; ++i) values[i / 300][i % 300] = (i / 300 - 20) * (i % 300 + 1.5);
    const uint64_t dims[] = {40, 300};
    apexz_field_options options = {.pointwise = 1e-3};
    apexz_buffer file, again;
    apexz_array* array;
    apexz_array_info info;
    OK(apexz_field_compress(APEXZ_F64, values, dims, 2, &options, &file));
    CHECK(file.size < sizeof values / 10);
    OK(apexz_array_open_memory(file.data, file.size, NULL, &array));
    OK(apexz_array_describe(array, &info));
    CHECK(info.type == APEXZ_F64 && info.dims[0] == 40 && isinf(info.bound) && info.is_verified);
    OK(apexz_array_read(array, 0, APEXZ_F64, out, 12000));
    for (int i = 0; i < 12000; ++i) {
        const double was = values[i / 300][i % 300];
        CHECK(fabs(out[i / 300][i % 300] - was) <= 1e-3 * fabs(was));
    }
    double part[40];
    OK(apexz_array_slice(array, ":, 7", APEXZ_F64, part, 40, NULL));
    for (int row = 0; row < 40; ++row) CHECK(part[row] == out[row][7]);
    OK(apexz_array_read(array, 610, APEXZ_F64, part, 40));
    SAME(part, &out[2][10], sizeof part);
    CHECK(apexz_array_read(array, 11999, APEXZ_F64, part, 2) == APEXZ_ERROR_RANGE);

    options.model = array;
    OK(apexz_field_compress(APEXZ_F64, values, dims, 2, &options, &again));
    CHECK(again.size == file.size);
    apexz_buffer_free(&again);
    options.psnr = 60;
    FAILS(apexz_field_compress(APEXZ_F64, values, dims, 2, &options, &again), APEXZ_ERROR_ARGUMENT,
          "give one");
    apexz_array_close(array);
    apexz_buffer_free(&file);

    const uint16_t halves[2] = {0x3FC0, 0x7F80};
    const uint64_t count = 2;
    uint16_t back[2];
    OK(apexz_field_compress(APEXZ_BF16, halves, &count, 1, &(apexz_field_options){.absolute = 1},
                            &file));
    OK(apexz_array_open_memory(file.data, file.size, NULL, &array));
    CHECK(apexz_array_read(array, 0, APEXZ_F16, back, 2) == APEXZ_ERROR_ARGUMENT);
    OK(apexz_array_read(array, 0, APEXZ_BF16, back, 2));
    SAME(back, halves, sizeof back);
    apexz_array_close(array);
    apexz_buffer_free(&file);
}

int main(void) {
    CHECK(strchr(apexz_version(), '.') && !*apexz_last_error());
    for (int profile = 0; profile < 3; ++profile) regions(profile);
    regions(APEXZ_PROFILE_DENSE);
    files_and_options();
    warnings();
    memory_limit();
    sequences(APEXZ_PROFILE_DEFAULT);
    sequences(APEXZ_PROFILE_DENSE);
    windows(APEXZ_PROFILE_DEFAULT);
    windows(APEXZ_PROFILE_DENSE);
    members();
    tensors();
    floats();
    fields();
}
