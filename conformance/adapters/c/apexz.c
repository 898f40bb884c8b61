/* Both codecs through apexz.h, on a little-endian machine. */
#include <apexz.h>

#include "batch.h"

static apexz_status lossless(bytes file, bytes* out) {
    apexz_archive* archive;
    apexz_status status = apexz_archive_open_memory(file.data, file.size, NULL, &archive);
    if (status != APEXZ_OK) return status;
    size_t size;
    status = apexz_archive_checked_size(archive, &size);
    if (status == APEXZ_OK) {
        *out = allocate(size);
        status = apexz_archive_read(archive, 0, out->data, size);
    }
    apexz_archive_close(archive);
    return status;
}

static apexz_status floats(bytes file, bytes* out) {
    apexz_array* array;
    apexz_array_info info;
    apexz_status status = apexz_array_open_memory(file.data, file.size, NULL, &array);
    if (status != APEXZ_OK) return status;
    CHECK(apexz_array_describe(array, &info) == APEXZ_OK);
    *out = allocate(info.count * info.type);
    status = apexz_array_read(array, 0, info.type, out->data, info.count);
    apexz_array_close(array);
    return status;
}

static const char* decode(bytes file, bytes* out) {
    const int is_float = file.size >= 4 && memcmp(file.data, "FSZ1", 4) == 0;
    const apexz_status status = is_float ? floats(file, out) : lossless(file, out);
    CHECK(status == APEXZ_OK || status == APEXZ_ERROR_DAMAGED);
    return status == APEXZ_OK ? NULL : apexz_last_error();
}
