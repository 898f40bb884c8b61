// fsz.h for C++11: overloads for float and double, exceptions, and a workspace that frees itself.
#ifndef FSZ_FSZ_HPP
#define FSZ_FSZ_HPP

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include "fsz.h"

namespace fsz {

class Error : public std::runtime_error {
public:
    Error(fsz_status_t status, const std::string& place)
        : std::runtime_error(place + ": " + fsz_status_string(status)), status_(status) {}

    fsz_status_t status() const noexcept { return status_; }

private:
    fsz_status_t status_;
};

inline void check(fsz_status_t status, const char* place) {
    if (status != FSZ_STATUS_OK) throw Error(status, place);
}

inline void check(fsz_status_t status, const std::string& place) { check(status, place.c_str()); }

inline const char* version() { return fsz_version(); }
inline std::size_t num_tiles(std::size_t n) { return fsz_num_tiles(n); }
inline std::size_t max_compressed_bytes(std::size_t n) { return fsz_max_compressed_bytes(n); }

inline fsz_compress_result_t make_result(std::size_t n, std::size_t cmp_size) {
    return fsz_make_result(n, cmp_size);
}

class Workspace {
public:
    explicit Workspace(std::size_t max_n) {
        fsz_workspace_t* created = nullptr;
        check(fsz_workspace_create(&created, max_n), "fsz_workspace_create");
        handle_.reset(created);
    }

    fsz_workspace_t* handle() const noexcept { return handle_.get(); }
    std::size_t capacity() const noexcept { return fsz_workspace_capacity(handle()); }

private:
    struct Destroy {
        void operator()(fsz_workspace_t* handle) const noexcept { fsz_workspace_destroy(handle); }
    };
    std::unique_ptr<fsz_workspace_t, Destroy> handle_;
};

// Overloads rather than templates, so that a double literal can be the bound of floats.
#define FSZ_OVERLOADS(F, SUFFIX)                                                                   \
    inline std::size_t compress_hostptr(const F* in, unsigned char* cmp, std::size_t n, F eb) {    \
        std::size_t cmp_size = 0;                                                                  \
        check(fsz_compress_hostptr##SUFFIX(in, cmp, n, eb, &cmp_size),                             \
              "fsz_compress_hostptr" #SUFFIX);                                                     \
        return cmp_size;                                                                           \
    }                                                                                              \
                                                                                                   \
    inline void decompress_hostptr(F* out, const unsigned char* cmp, std::size_t cmp_size,         \
                                   std::size_t n, F eb) {                                          \
        check(fsz_decompress_hostptr##SUFFIX(out, cmp, cmp_size, n, eb),                           \
              "fsz_decompress_hostptr" #SUFFIX);                                                   \
    }                                                                                              \
                                                                                                   \
    inline fsz_compress_result_t compress(const F* d_in, unsigned char* d_cmp, std::size_t n,      \
                                          F eb, Workspace& ws, cudaStream_t stream = nullptr) {    \
        fsz_compress_result_t result{};                                                            \
        check(fsz_compress##SUFFIX(d_in, d_cmp, n, eb, ws.handle(), stream, &result),              \
              "fsz_compress" #SUFFIX);                                                             \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    inline fsz_compress_result_t compress(const F* d_in, unsigned char* d_cmp, std::size_t n,      \
                                          F eb, cudaStream_t stream = nullptr) {                   \
        fsz_compress_result_t result{};                                                            \
        check(fsz_compress##SUFFIX(d_in, d_cmp, n, eb, nullptr, stream, &result),                  \
              "fsz_compress" #SUFFIX);                                                             \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    inline void decompress(F* d_out, const unsigned char* d_cmp, std::size_t n, F eb,              \
                           const fsz_compress_result_t& result, Workspace& ws,                     \
                           cudaStream_t stream = nullptr) {                                        \
        check(fsz_decompress##SUFFIX(d_out, d_cmp, n, eb, &result, ws.handle(), stream),           \
              "fsz_decompress" #SUFFIX);                                                           \
    }                                                                                              \
                                                                                                   \
    inline void decompress(F* d_out, const unsigned char* d_cmp, std::size_t n, F eb,              \
                           const fsz_compress_result_t& result, cudaStream_t stream = nullptr) {   \
        check(fsz_decompress##SUFFIX(d_out, d_cmp, n, eb, &result, nullptr, stream),               \
              "fsz_decompress" #SUFFIX);                                                           \
    }

FSZ_OVERLOADS(float, )
FSZ_OVERLOADS(double, _f64)
#undef FSZ_OVERLOADS

}  // namespace fsz
#endif
