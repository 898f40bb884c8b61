/* Compresses up to 16 MiB through ACEAPEX's interface: pack < genome.fa > genome.fa.aet */
#include <aceapex.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    static char text[16 << 20];
    const size_t size = fread(text, 1, sizeof text, stdin), room = aceapex_compress_bound(size);
    char* archive = malloc(room);
    const int64_t written = aceapex_compress(text, size, archive, room, 2, 0);
    if (!feof(stdin) || written < 0) {
        fputs("pack: the input is too long or unreadable, or memory is short\n", stderr);
        return 1;
    }
    return fwrite(archive, (size_t)written, 1, stdout) != 1 || fflush(stdout) != 0;
}
