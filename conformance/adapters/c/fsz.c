/* Version 1 through fsz/fsz.h, on a little-endian machine. The library takes a bare payload, so
 * the header is read here, and must be sound. */
#include <fsz/fsz.h>

#include "batch.h"

static const char* decode(bytes file, bytes* out) {
    struct {
        uint32_t magic, version, rank, flags;
        uint64_t extents[3];
        union {
            float f32;
            double f64;
        } bound;
        uint64_t size;
    } header;
    CHECK(file.size >= sizeof header);
    memcpy(&header, file.data, sizeof header);
    const unsigned char* payload = file.data + sizeof header;
    const size_t count = header.extents[0] * header.extents[1] * header.extents[2];
    const int is_f64 = header.flags & 1;
    *out = allocate(count * (is_f64 ? 8 : 4));
    void* values = out->data;
    const fsz_status_t status =
        is_f64 ? fsz_decompress_hostptr_f64(values, payload, header.size, count, header.bound.f64)
               : fsz_decompress_hostptr(values, payload, header.size, count, header.bound.f32);
    CHECK(status == FSZ_STATUS_OK || status == FSZ_STATUS_INVALID_ARGUMENT);
    return status == FSZ_STATUS_OK ? NULL : fsz_status_string(status);
}
