/* What the tests share. Each runs in the repository's root, and stops at its first failure. */
#ifndef CHECK_H
#define CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An .apz archive whose members are LICENSE-APACHE and samples/genome.fa. */
#define BUNDLE "bindings/firmware/flash/bundle.apz"

#define CHECK(holds) check((holds), __FILE__, __LINE__, #holds)
#define SAME(a, b, size) CHECK(memcmp((a), (b), (size)) == 0)

static inline void check(int holds, const char* file, int line, const char* text) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(1);
}

typedef struct {
    unsigned char* data;
    size_t size;
} bytes;

/* Zeros, and room for one more. */
static inline bytes allocate(size_t size) {
    const bytes made = {(unsigned char*)calloc(size + 1, 1), size};
    CHECK(made.data != NULL);
    return made;
}

static inline bytes load(const char* path) {
    FILE* file = fopen(path, "rb");
    check(file != NULL, __FILE__, __LINE__, path);
    fseek(file, 0, SEEK_END);
    const bytes content = allocate((size_t)ftell(file));
    rewind(file);
    CHECK(fread(content.data, 1, content.size, file) == content.size);
    fclose(file);
    return content;
}

/* The sample genome, so many times over. */
static inline bytes genome(size_t times) {
    const bytes once = load("samples/genome.fa"), all = allocate(once.size * times);
    for (size_t i = 0; i < times; ++i) memcpy(all.data + i * once.size, once.data, once.size);
    free(once.data);
    return all;
}

#endif
