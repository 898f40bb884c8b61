/* Prints a region of a FASTA archive: region genome.fa.aet chr2:1,001-1,060 */
#include <apexz.h>
#include <stdio.h>

int main(int argc, char** argv) {
    if (argc != 3) {
        fputs("usage: region ARCHIVE REGION\n", stderr);
        return 2;
    }
    apexz_archive* archive;
    apexz_buffer bases;
    if (apexz_archive_open(argv[1], 0, &archive) != APEXZ_OK ||
        apexz_sequence_bases(archive, argv[2], &bases) != APEXZ_OK) {
        fprintf(stderr, "%s: %s\n", argv[1], apexz_last_error());
        return 1;
    }
    puts(bases.data);
    apexz_buffer_free(&bases);
    apexz_archive_close(archive);
}
