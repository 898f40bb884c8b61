/* A stand-in for NVIDIA's driver: two cards that run nothing. These macros give it faults:
 *
 *   INIT=n       cuInit returns n
 *   VERSION=n    the CUDA version that it reports
 *   ALLOCATE=n   cuMemAlloc returns n
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef INIT
#define INIT 0
#endif
#ifndef VERSION
#define VERSION 12000
#endif
#ifndef ALLOCATE
#define ALLOCATE 0
#endif

/* A function that succeeds and does nothing, and one that also gives a result. */
#define ACCEPT(name) int name(void) { return 0; }
#define GIVE(name, type, value) int name(type* out) { *out = value; return 0; }

enum { PER_THREAD = 2, CAPTURE_UNSUPPORTED = 900, MAX_STREAMS = 16 };

/* How often the whole card was waited for. The tests read it. */
unsigned card_waits;

static struct Stream { uint64_t id; int is_capturing; } streams[MAX_STREAMS];
static _Thread_local struct Stream per_thread;
static uint64_t last_id;

static struct Stream* resolve(struct Stream* handle) {
    if ((uintptr_t)handle != PER_THREAD) return handle;
    if (!per_thread.id) per_thread.id = ++last_id;
    return &per_thread;
}

/* A new stream takes the handle of a destroyed one. */
int cuStreamCreate(struct Stream** out) {
    for (*out = streams; (*out)->id; ++*out) {}
    (*out)->id = ++last_id;
    return 0;
}
int cuStreamDestroy_v2(struct Stream* s) { return s->id = 0; }
int cuStreamBeginCapture_v2(struct Stream* s) { return !(resolve(s)->is_capturing = 1); }
int cuStreamEndCapture(struct Stream* s) { return resolve(s)->is_capturing = 0; }
int cuStreamIsCapturing(struct Stream* s, int* out) { *out = resolve(s)->is_capturing; return 0; }
int cuStreamGetId(struct Stream* s, uint64_t* out) {
    *out = resolve(s)->id;
    return resolve(s)->is_capturing ? CAPTURE_UNSUPPORTED : 0;
}

int cuInit(void) { return INIT; }
int cuCtxSynchronize(void) { return !++card_waits; }
int cuDeviceGet(int* out, int ordinal) { *out = ordinal; return 0; }
int cuDeviceGetName(char* out) { return !strcpy(out, "mock"); }
int cuDeviceGetAttribute(int* out, int which) { *out = which == 97 ? 200 << 10 : 9; return 0; }
int cuMemAlloc_v2(uint64_t* out) { *out = 1 << 20; return ALLOCATE; }
int cuMemHostAlloc(void** out, size_t len) { return !(*out = malloc(len)); }
int cuMemFreeHost(void* memory) { free(memory); return 0; }
/* It has words for no code. */
int cuGetErrorString(int code, const char** out) { *out = NULL; return code != 0; }

GIVE(cuDriverGetVersion, int, VERSION)
GIVE(cuDeviceGetCount, int, 2)
GIVE(cuOccupancyMaxActiveBlocksPerMultiprocessor, int, 1)

ACCEPT(cuCtxGetDevice) ACCEPT(cuCtxPopCurrent_v2) ACCEPT(cuCtxPushCurrent_v2)
ACCEPT(cuDevicePrimaryCtxRelease_v2) ACCEPT(cuDevicePrimaryCtxRetain)
ACCEPT(cuEventCreate) ACCEPT(cuEventDestroy_v2) ACCEPT(cuEventElapsedTime) ACCEPT(cuEventRecord)
ACCEPT(cuEventSynchronize) ACCEPT(cuFuncGetAttribute) ACCEPT(cuFuncSetAttribute)
ACCEPT(cuGraphDestroy) ACCEPT(cuGraphExecDestroy) ACCEPT(cuGraphInstantiateWithFlags)
ACCEPT(cuGraphLaunch) ACCEPT(cuLaunchKernel) ACCEPT(cuMemFree_v2) ACCEPT(cuMemGetInfo_v2)
ACCEPT(cuMemcpyDtoDAsync_v2) ACCEPT(cuMemcpyDtoHAsync_v2) ACCEPT(cuMemcpyHtoDAsync_v2)
ACCEPT(cuMemsetD8Async) ACCEPT(cuModuleGetFunction) ACCEPT(cuModuleLoadData) ACCEPT(cuModuleUnload)
ACCEPT(cuCtxSetCurrent) ACCEPT(cuStreamGetCtx) ACCEPT(cuStreamQuery) ACCEPT(cuStreamSynchronize)
