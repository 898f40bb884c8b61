// The device calls, on the CUDA runtime's memory, streams and graphs. Status 77 says: no GPU.
#include <aceapex_gpu.h>
#include <apexz.h>

#include <cmath>
#include <fsz/fsz.hpp>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

#define CUDA(call) CHECK((call) == cudaSuccess)
#define OK(call) CHECK((call) == ACEAPEX_GPU_OK)

using Bytes = std::vector<unsigned char>;

template <typename T>
struct OnDevice {
    T* data;

    explicit OnDevice(size_t count) { CUDA(cudaMalloc((void**)&data, count * sizeof(T))); }
    OnDevice(const void* from, size_t count) : OnDevice(count) {
        CUDA(cudaMemcpy(data, from, count * sizeof(T), cudaMemcpyHostToDevice));
        CUDA(cudaDeviceSynchronize());
    }
    OnDevice(const OnDevice&) = delete;
    ~OnDevice() { cudaFree(data); }

    // Waits for all work, and then spoils the memory, so that each result has to be written anew.
    std::vector<T> take(size_t count) {
        std::vector<T> host(count);
        CUDA(cudaDeviceSynchronize());
        CUDA(cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        CUDA(cudaMemset(data, 0xFF, count * sizeof(T)));
        CUDA(cudaDeviceSynchronize());
        return host;
    }
};

// Capturing fails if `queue` allocates or waits.
template <typename Queue>
static void through_graph(cudaStream_t stream, Queue queue) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue();
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    CUDA(cudaGraphLaunch(ready, stream));
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaGraphExecDestroy(ready));
    CUDA(cudaGraphDestroy(graph));
}

template <typename F>
static void floats(size_t n, cudaStream_t stream) {
    std::vector<F> values(n), decoded(n);
    for (size_t i = 0; i < n; ++i) values[i] = F(std::sin(i / 300.0) + i % 7 / 100.0);
    Bytes payload(fsz::max_compressed_bytes(n));
    OnDevice<unsigned char> d_cmp(payload.size());
    payload.resize(fsz::compress_hostptr(values.data(), payload.data(), n, 1e-3));
    fsz::decompress_hostptr(decoded.data(), payload.data(), payload.size(), n, 1e-3);

    OnDevice<F> d_in(values.data(), n), d_out(n);
    fsz::Workspace ws(n);
    auto result = fsz::compress(d_in.data, d_cmp.data, n, 1e-3, stream);
    CHECK(d_cmp.take(result.cmp_size) == payload);
    result = fsz::compress(d_in.data, d_cmp.data, n, 1e-3, ws, stream);
    fsz::decompress(d_out.data, d_cmp.data, n, 1e-3, result, stream);
    CHECK(d_out.take(n) == decoded);
    const auto decompress = [&] {
        fsz::decompress(d_out.data, d_cmp.data, n, 1e-3, result, ws, stream);
    };
    if (stream)
        through_graph(stream, decompress);
    else
        decompress();
    CHECK(d_out.take(n) == decoded);
    result = fsz::make_result(n, fsz::max_compressed_bytes(n));
    decompress();
    CHECK(d_out.take(n) == decoded);
    CHECK(d_cmp.take(payload.size()) == payload);
}

static void float_failures() {
    fsz::Workspace ws(256);
    const Bytes wide(8, 31);
    OnDevice<float> d_values(257);
    OnDevice<unsigned char> d_cmp(wide.data(), wide.size());
    auto result = fsz::make_result(256, wide.size());
    CHECK(fsz_decompress(d_values.data, d_cmp.data, 256, 1, &result, nullptr, nullptr) ==
          FSZ_STATUS_INVALID_ARGUMENT);
    CUDA(cudaMemset(d_values.data, 0, 257 * sizeof(float)));
    fsz::decompress(d_values.data, d_cmp.data, 256, 1, result, ws);
    const std::vector<float> spoilt = d_values.take(257);
    for (int i = 0; i < 257; ++i) CHECK(std::isnan(spoilt[i]) == (i < 256));
    CHECK(fsz_compress(d_values.data, d_cmp.data, 257, 1, ws.handle(), nullptr, &result) ==
          FSZ_STATUS_WORKSPACE_TOO_SMALL);
    fsz_workspace_t* huge;
    CHECK(fsz_workspace_create(&huge, SIZE_MAX) == FSZ_STATUS_CUDA_ERROR && !huge);
}

static Bytes part(bytes data, size_t offset, size_t length) {
    return Bytes(data.data + offset, data.data + offset + length);
}

static void archive(bytes data, int profile, cudaStream_t stream) {
    const uint32_t block = 16 << 10;
    const apexz_options options = {profile, 0, block, 0, {}};
    apexz_buffer file;
    CHECK(apexz_compress(data.data, data.size, &options, &file) == APEXZ_OK);
    auto* plan = aceapex_gpu_plan_create(file.data, file.size, ACEAPEX_GPU_VALIDATE_ZSTD);
    CHECK(plan && aceapex_gpu_output_bytes(plan) == data.size);
    OnDevice<unsigned char> in(file.data, file.size), out(data.size);
    OnDevice<unsigned char> temp(aceapex_gpu_temp_bytes(plan));
    OnDevice<int> status(1);

    for (unsigned flags : {0u, ACEAPEX_GPU_VERIFY_XXH3}) {
        through_graph(stream, [&] {
            OK(aceapex_gpu_decompress_async(plan, in.data, out.data, temp.data, status.data, flags,
                                            stream));
        });
        CHECK(status.take(1)[0] == 0 && out.take(data.size) == part(data, 0, data.size));
    }

    OnDevice<unsigned char> range_temp(aceapex_gpu_range_temp_bytes(plan, 40000));
    const auto range = [&](uint64_t offset, uint64_t length) {
        return aceapex_gpu_decompress_range_async(plan, in.data, offset, length, out.data,
                                                  range_temp.data, status.data, nullptr);
    };
    // This thread has never called the runtime.
    std::thread([&] { OK(range(12345, 33333)); }).join();
    CHECK(status.take(1)[0] == 0 && out.take(33333) == part(data, 12345, 33333));
    CHECK(range(0, 0) == ACEAPEX_GPU_E_ARGS && range(data.size, 1) == ACEAPEX_GPU_E_ARGS);

    const uint64_t offsets[] = {70000, 5, data.size - 999};
    OnDevice<uint64_t> d_offsets(offsets, 3);
    OnDevice<unsigned char> windows_temp(aceapex_gpu_windows_temp_bytes(plan, 3, 1000));
    for (uint32_t n : {2, 3}) {
        OK(aceapex_gpu_decompress_windows_async(plan, in.data, d_offsets.data, n, 1000, out.data,
                                                windows_temp.data, status.data, stream));
        CHECK(status.take(1)[0] == (n == 3 ? ACEAPEX_GPU_STATUS_RANGE : 0));
        const Bytes windows = out.take(2000);
        for (int i = 0; i < 2; ++i) SAME(&windows[1000 * i], data.data + offsets[i], 1000);
    }

    CUDA(cudaMemset(in.data + file.size / 2, 0x55, 64));
    CUDA(cudaDeviceSynchronize());
    OK(aceapex_gpu_decompress_async(plan, in.data, out.data, temp.data, status.data, 0, stream));
    CHECK(status.take(1)[0] > 0);
    aceapex_gpu_plan_destroy(plan);

    const uint32_t blocks = uint32_t((data.size + block - 1) / block), first = blocks - 3;
    CHECK(!aceapex_gpu_plan_create_blocks(file.data, file.size, first, blocks + 1, 0));
    plan = aceapex_gpu_plan_create_blocks(file.data, file.size, first, blocks, 0);
    const size_t start = size_t(first) * block, length = data.size - start;
    uint64_t lo, hi;
    OK(aceapex_gpu_plan_input_window(plan, &lo, &hi));
    CHECK(lo > 0 && hi < file.size && (hi - lo) % 4 == 0);
    CHECK(aceapex_gpu_output_bytes(plan) == length);
    OnDevice<unsigned char> window(file.data + lo, hi - lo), less(aceapex_gpu_temp_bytes(plan));
    OK(aceapex_gpu_decompress_async(plan, window.data, out.data, less.data, status.data, 0,
                                    cudaStreamPerThread));
    CHECK(status.take(1)[0] == 0 && out.take(length) == part(data, start, length));
    CHECK(range(start, 1) == ACEAPEX_GPU_E_ARGS);
    aceapex_gpu_plan_destroy(plan);
    apexz_buffer_free(&file);
}

static void reads(cudaStream_t stream) {
    std::string text;
    for (int i = 0; i < 5000; ++i) {
        text += "@r" + std::to_string(i) + "\n" + std::string(1 + i % 9, "ACGT"[i % 4]) + "\n+\n" +
                std::string(1 + i % 9, 'F') + "\n";
    }
    const apexz_options options = {APEXZ_PROFILE_DENSE, 0, 0, 0, {}};
    apexz_buffer file;
    CHECK(apexz_compress(text.data(), text.size(), &options, &file) == APEXZ_OK);
    auto* plan = aceapex_gpu_plan_create(file.data, file.size, APEXZ_GPU_INDEX_READS);
    CHECK(apexz_gpu_read_count(plan) == 5000);
    const uint64_t numbers[] = {4999, 1, 5000};
    OnDevice<uint64_t> d_numbers(numbers, 3);
    OnDevice<unsigned char> in(file.data, file.size), out(24);
    OnDevice<unsigned char> temp(apexz_gpu_reads_temp_bytes(plan, 3));
    OnDevice<uint32_t> lengths(3);
    OnDevice<int> status(1);
    const auto batch = [&](uint32_t n) {
        OK(apexz_gpu_reads_async(plan, in.data, d_numbers.data, n, 4, out.data, lengths.data,
                                 temp.data, status.data, stream));
    };
    through_graph(stream, [&] { batch(2); });
    CHECK(status.take(1)[0] == 0 && lengths.take(2) == (std::vector<uint32_t>{5, 2}));
    const Bytes rows = out.take(16);
    SAME(rows.data(), "TTTTCC\0\0FFFFFF\0\0", 16);
    batch(3);
    CHECK(status.take(1)[0] == ACEAPEX_GPU_STATUS_RANGE);
    aceapex_gpu_plan_destroy(plan);
    apexz_buffer_free(&file);
}

// An optional argument multiplies the sizes.
int main(int argc, char** argv) {
    int cards = 0;
    if (cudaGetDeviceCount(&cards) != cudaSuccess || cards == 0) return 77;
    const size_t scale = argc > 1 ? strtoul(argv[1], nullptr, 10) : 1;
    CUDA(cudaSetDevice(cards - 1));
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    floats<float>(50001 * scale, stream);
    floats<double>(20001 * scale, stream);
    floats<float>(1, nullptr);
    float_failures();
    for (int profile = 0; profile < 3; ++profile) archive(genome(scale), profile, stream);
    archive(load("samples/reads.fq"), APEXZ_PROFILE_DENSE, stream);
    reads(stream);
    CUDA(cudaGetLastError());
    puts("passed");
}
