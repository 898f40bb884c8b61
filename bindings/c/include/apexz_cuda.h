/* Declares cudaStream_t, with the CUDA runtime's header if that is on the include path. */
#ifndef APEXZ_CUDA_H
#define APEXZ_CUDA_H

#if defined(__has_include)
#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#endif
#endif

#ifndef __DRIVER_TYPES_H__
typedef struct CUstream_st* cudaStream_t;
#endif

#endif
