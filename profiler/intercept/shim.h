/*
 * The shim: the way in past a loader that has no layers, and into a vendor's library that needs no
 * loader. The dynamic linker chooses the library and binds to it as it does bare. The shim then
 * puts its own functions in the place of those that were found.
 *
 *   liboclap-dl.so          preloaded into every process. It watches for code that refers to
 *                           OpenCL's functions, or asks dlsym for one, and shows it to the core.
 *   liboclap-shim-core.so   rebinds those references, answers dlsym, and puts the recorder in front
 *                           of the library in use.
 *   liboclap-shim.so        the door of `--attach preload`: OpenCL's functions as exports.
 */
#ifndef INTERCEPT_SHIM_H
#define INTERCEPT_SHIM_H

#include "base/os/library.h"
#include "profiler/record/opencl.h"

#include <oclap/base.h>

#define PRELOAD_FILE "liboclap-shim.so"
#define DL_FILE "liboclap-dl.so"
#define CORE_FILE "liboclap-shim-core.so"

/* What `oclap run` has added to LD_PRELOAD, for exec.c to add again. */
#define SHIM_SPARE_VARIABLE "OCLAP_RUN_PRELOAD"

static inline bool shim_is_opencl_name(const char *name)
{
    return name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z';
}

/* Of liboclap-dl.so, for a process that has opened it with RTLD_GLOBAL, too late to preload it. */
OCLAP_API void oclap_shim_enter(void);

/* Of liboclap-dl.so: os_confinement as it was at the last exec, or -1 if it came too late to see.
 */
OCLAP_API int oclap_shim_inherited_filters(void);

/*
 * Rebinds a library's references to OpenCL. `deep` tells that it was opened with RTLD_DEEPBIND.
 * `late` tells that its constructors have run. `global_opens` goes on counting the calls of dlopen
 * with RTLD_GLOBAL.
 */
OCLAP_API void oclap_shim_adopt(const struct os_library *library, bool deep, bool late,
                                const unsigned *global_opens);

/* Looks for OpenCL in the linker's other namespaces, into which nothing is preloaded. */
OCLAP_API void oclap_shim_look_apart(void);

/*
 * Does the work of dlsym, or with a version of dlvsym, or leaves it to the real one. With
 * RTLD_NEXT, `next` is what that gives liboclap-dl.so.
 */
#define SHIM_ASK_THE_LINKER ((void *)-1)
OCLAP_API void *oclap_shim_lookup(void *handle, const char *name, const char *version,
                                  const void *caller, void *next);

/* The functions for the door's exports, with NULL for those that the library lacks; or NULL. */
OCLAP_API const cl_icd_dispatch *oclap_shim_bind(void);

/* A function of the library that the door leads to, which the table does not know. */
OCLAP_API void *oclap_shim_other(const char *name);

#endif
