// A round trip of floats through FSZ's interface, on the CPU.
#include <cmath>
#include <fsz/fsz.hpp>
#include <iostream>
#include <vector>

int main() {
    const size_t n = 100000;
    std::vector<float> field(n), back(n);
    for (size_t i = 0; i < n; ++i) field[i] = std::sin(i / 500.0f);

    std::vector<unsigned char> cmp(fsz::max_compressed_bytes(n));
    const size_t size = fsz::compress_hostptr(field.data(), cmp.data(), n, 1e-3f);
    fsz::decompress_hostptr(back.data(), cmp.data(), size, n, 1e-3f);
    std::cout << 4 * n << " bytes became " << size << ", and " << field[777] << " became "
              << back[777] << '\n';
}
