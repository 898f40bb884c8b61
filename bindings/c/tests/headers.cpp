// fsz/fsz.hpp without a GPU, and all the headers and libraries in one program.
#include <aceapex.h>
#include <aceapex_gpu.h>
#include <apexz.h>

#include <fsz/fsz.hpp>
#include <type_traits>
#include <vector>

#include "check.h"

static_assert(!std::is_copy_constructible<fsz::Workspace>::value, "a workspace has one owner");
static_assert(std::is_nothrow_move_assignable<fsz::Workspace>::value, "which can change");

template <typename F>
static void round_trip() {
    const std::vector<F> values = {1, -2, 300};
    std::vector<F> out(3);
    std::vector<unsigned char> cmp(fsz::max_compressed_bytes(3));
    const size_t size = fsz::compress_hostptr(values.data(), cmp.data(), 3, 0.5);
    fsz::decompress_hostptr(out.data(), cmp.data(), size, 3, 0.5);
    CHECK(out == values);
}

int main() {
    round_trip<float>();
    round_trip<double>();
    try {
        fsz::Workspace workspace(0);
        CHECK(false);
    } catch (const fsz::Error& error) {
        CHECK(error.status() == FSZ_STATUS_INVALID_ARGUMENT);
        CHECK(std::string(error.what()) == "fsz_workspace_create: invalid argument");
    }

    CHECK(aceapex_gpu_version() == 20300);
    CHECK(!aceapex_gpu_plan_create("text", 4) && aceapex_gpu_last_error() == ACEAPEX_GPU_E_ARCHIVE);
    CHECK(!aceapex_gpu_plan_create("text", 4, 2) && aceapex_gpu_last_error() == ACEAPEX_GPU_E_ARGS);
    const bytes bad = load("spec/fixtures/acepx2/bad/Z1.aet");
    CHECK(!aceapex_gpu_plan_create(bad.data, bad.size, ACEAPEX_GPU_VALIDATE_ZSTD));
    CHECK(aceapex_gpu_last_error() == ACEAPEX_GPU_E_ARCHIVE);
    const bytes good = load("spec/fixtures/acepx2/mode_dna_pack.aet");
    aceapex_gpu_plan* plan =
        aceapex_gpu_plan_create(good.data, good.size, ACEAPEX_GPU_VALIDATE_ZSTD);
    CHECK(aceapex_gpu_last_error() == (plan ? ACEAPEX_GPU_OK : ACEAPEX_GPU_E_CUDA));
    aceapex_gpu_plan_destroy(plan);

    apexz_buffer file;
    CHECK(apexz_compress("text", 4, nullptr, &file) == APEXZ_OK);
    CHECK(aceapex_decoded_size(file.data, file.size) == 4);
}
