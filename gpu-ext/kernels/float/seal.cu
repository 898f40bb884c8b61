// What surrounds a payload: the header, and the trailer (spec/fsz.md 1 and 5, spec/trailer.md).

#include "float/encode_jobs.cuh"
#include "float/group_sum.cuh"
#include "float/scan.cuh"

constexpr u32 PAYLOAD_LENGTH_WORD = 12;
constexpr u64 TRAILER_MAGIC = 0x4C52545A58455041;  // APEXZTRL
constexpr u32 TRAILER_VERSION = 1;

// Where the parts of a file lie, once an attempt has succeeded.
struct Extent {
    u32 slots;
    u64 payload_end, index_at, index_bytes, end;

    DEVICE Extent(const EncodeWork& work, const EncodeJob& job, u32 attempt) {
        slots = attempt == V2_ATTEMPT ? 1 : job.slots;
        const u64 words = Chain::amount(work.links[job.array.first_unit + job.array.units - 1]);
        payload_end = records_at(job, attempt) + 4 * words;
        index_at = payload_end + HEAD_BYTES;
        const u64 units = (tiles_of(job.array) + UNIT_TILES - 1) / UNIT_TILES;
        index_bytes = INDEX_ENTRY_BYTES * (slots == 1 ? units : (units + 3) / 4);
        end = job.has_trailer ? index_at + index_bytes + INFO_BYTES + TAIL_BYTES : payload_end;
    }
};

// Writes each group's place and checksum. One CUDA block for each unit.
extern "C" __global__ void __launch_bounds__(SUM_THREADS)
    index_groups(const __grid_constant__ EncodeWork work, u32 last_attempt) {
    const u32 job_number = find_job(work.jobs, work.job_count, blockIdx.x),
              attempt = current_attempt(work, job_number);
    const EncodeJob& job = work.jobs[job_number];
    // A file that an earlier launch completed has its sum already.
    if (attempt > last_attempt || !job.has_trailer || work.progress[job_number].is_sealed) return;
    const Extent extent(work, job, attempt);
    const u32 unit = blockIdx.x - job.array.first_unit;
    const GroupEntries entries(job.array, job.file + job.attempts[attempt].header_bytes, unit,
                               extent.slots);
    if (entries.tiles == 0 || extent.end > job.capacity) return;

    const u64 group = unit / extent.slots;
    const u64 start = unit == 0 ? 0 : 4 * Chain::amount(work.links[blockIdx.x - 1]);
    const u32 words = Chain::amount(work.links[blockIdx.x + extent.slots - 1]) - start / 4;
    __shared__ u64 sums[SUM_THREADS / WARP];
    const u64 checksum = group_checksum(job.first_group + group, entries,
                                        job.file + records_at(job, attempt) + start, words, sums);
    if (threadIdx.x == 0) {
        u8* const to = job.file + extent.index_at + INDEX_ENTRY_BYTES * group;
        store(to, start);
        store(to + 8, checksum);
        atomicAdd(&work.progress[job_number].index_sum,
                  checksum_term(2 * group, start) + checksum_term(2 * group + 1, checksum));
    }
}

// Writes fields one after another, and keeps the checksum of those that count.
struct Writer {
    u8* at;
    u64 sum = 0;
    u32 words = 0, waiting = 0;

    DEVICE void put(u32 word) {
        store(at, word);
        at += 4;
        if (words % 2 == 1) sum += checksum_term(words / 2, waiting | u64(word) << 32);
        waiting = word;
        ++words;
    }

    DEVICE void put(u64 field) {
        put(u32(field));
        put(u32(field >> 32));
    }

    // Of an even number of words.
    DEVICE u64 checksum() const { return checksum_finish(sum, 0, 4 * words); }
};

DEVICE void write_envelope(const EncodeJob& job, const Attempt& attempt, const Extent& extent,
                           u64 index_sum) {
    // The footer's checksum covers the header, the directory and the footer.
    Writer covered{job.file};
    if (attempt.header_bytes > 0) {
        for (u32 i = 0; i < PAYLOAD_LENGTH_WORD; ++i) covered.put(attempt.header[i]);
        covered.put(extent.payload_end - attempt.header_bytes);
        while (4 * covered.words < attempt.header_bytes) covered.put(attempt.header[covered.words]);
    }
    if (!job.has_trailer) return;

    store(job.file + extent.payload_end, TRAILER_MAGIC);
    store(job.file + extent.payload_end + 8, extent.end - extent.payload_end);
    const u64 info_at = extent.index_at + extent.index_bytes;
    Writer info{job.file + info_at};
    for (const u64 field : job.info) info.put(field);

    covered.at = info.at;
    const auto list = [&](u32 tag, u64 at, u64 bytes, u64 checksum) {
        covered.put(tag);
        covered.put(at);
        covered.put(bytes);
        covered.put(checksum);
    };
    list(FIDX, extent.index_at, extent.index_bytes,
         checksum_finish(index_sum, 0, extent.index_bytes));
    list(FINF, info_at, INFO_BYTES, info.checksum());
    covered.put(extent.payload_end);
    covered.put(extent.end);
    covered.put(SECTIONS);
    covered.put(TRAILER_VERSION);
    covered.put(covered.checksum());
    covered.put(TRAILER_MAGIC);
}

// Completes each file that has succeeded by `last_attempt` and fits, and reports its length.
// For the others it reports UNFINISHED plus the failed attempts. One thread for each job.
extern "C" __global__ void seal(const __grid_constant__ EncodeWork work, u32 last_attempt,
                                u8* lengths) {
    const u32 job_number = blockIdx.x * blockDim.x + threadIdx.x;
    if (job_number >= work.job_count) return;
    const EncodeJob& job = work.jobs[job_number];
    Progress& progress = work.progress[job_number];
    const u32 attempt = current_attempt(work, job_number);
    u64 length = UNFINISHED | progress.failed;
    if (attempt <= last_attempt) {
        const Extent extent(work, job, attempt);
        if (extent.end <= job.capacity)
            write_envelope(job, job.attempts[attempt], extent, progress.index_sum);
        progress.is_sealed = true;
        length = extent.end;
    }
    store(lengths + 8 * u64(job_number), length);
}
