/* The loop of a decoder for `apexz-conformance judge --batch`. Include it, and define decode(). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bytes {
    unsigned char* data;
    size_t size;
} bytes;

/* Sets `out` with allocate() and returns null, or returns why the file is refused. */
static const char* decode(bytes file, bytes* out);

/* A failed check ends the process, which counts as a crash. */
#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "not so: %s\n", #holds), exit(2)))

static bytes allocate(size_t size) {
    const bytes all = {malloc(size + 1), size};
    CHECK(all.data);
    return all;
}

int main(void) {
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        bytes file = allocate(strtoul(line, NULL, 10)), out = {NULL, 0};
        CHECK(fread(file.data, 1, file.size, stdin) == file.size);
        const char* why = decode(file, &out);
        if (why) {
            printf("refused %s\n", why);
        } else {
            printf("ok %zu\n", out.size);
            fwrite(out.data, 1, out.size, stdout);
        }
        fflush(stdout);
        free(file.data);
        free(out.data);
    }
}
