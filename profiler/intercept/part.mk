# The ways into an unmodified program. `oclap run` finds them in ../lib/oclap, seen from itself.
LAYER := $(B)/lib/oclap/liboclap-layer.so
NVTX_ADAPTER := $(if $(HAVE_NVTX),$(B)/lib/oclap/liboclap-nvtx.so)
SHIM_CORE := $(B)/lib/oclap/liboclap-shim-core.so
SHIM_PRELOAD := $(B)/lib/oclap/liboclap-shim.so
SHIM_DL := $(B)/lib/oclap/liboclap-dl.so
INTERCEPTORS := $(LAYER) $(SHIM_CORE) $(SHIM_PRELOAD) $(SHIM_DL) $(NVTX_ADAPTER)
ALL += $(INTERCEPTORS)
UNAVAILABLE += $(if $(HAVE_NVTX),,profiler/intercept/nvtx.c)

$(LAYER) $(NVTX_ADAPTER): $(B)/lib/oclap/liboclap-%.so: $(B)/obj/profiler/intercept/%.o $(LIBPROF)
	$(LINK) -shared -Wl,-z,nodelete -ldl

$(LAYER) $(SHIM_CORE): $(B)/obj/profiler/intercept/probe.o
$(NVTX_ADAPTER): $(BASE)
$(B)/obj/profiler/intercept/nvtx.o: private ALL_CPPFLAGS += $(NVTX_CFLAGS)

$(SHIM_CORE): $(call objects,$(addprefix profiler/,intercept/shim_core.c intercept/provider.c \
		intercept/exported.c intercept/deferred.c intercept/loader.c intercept/unseen.c \
		format/origin.c)) $(BASE) $(LIBPROF)
	$(LINK) -shared -Wl,-soname,$(@F) -Wl,-z,nodelete -ldl

$(SHIM_PRELOAD): $(B)/obj/profiler/intercept/shim.o $(SHIM_CORE) $(B)/gen/profiler/intercept/shim.map
	$(LINK) -shared -Wl,-soname,$(@F) -Wl,--version-script=$(filter %.map,$^) -Wl,-z,nodelete \
		-Wl,-rpath,'$$ORIGIN' -Wl,--no-as-needed -lc

# Whatever the build's flags, this has tail calls, no instrumentation, and no library or version.
$(SHIM_DL): $(addprefix profiler/intercept/,dl.c exec.c shim.h) config.mk \
		$(addprefix base/os/,library_loaded.c library_symbols.c library.h dynamic.h next_dlsym.h \
		status.h thread_local.h unlinked.h)
	$(call say,LINK) $(CC) $(ALL_CPPFLAGS) -std=c11 -Wall -Wextra $(if $(WERROR),-Werror) -O2 -fPIC \
		-fvisibility=hidden -fno-builtin -fno-stack-protector -include base/os/unlinked.h \
		$(LDFLAGS) -shared -nostdlib -Wl,-Bsymbolic -o $@ $(filter %.c,$^) \
		$$($(CC) -print-libgcc-file-name)

FORWARD_SOURCES := profiler/intercept/forward.awk profiler/record/entries.def

$(addprefix $(B)/obj/profiler/intercept/,provider.o shim.o): $(B)/gen/profiler/intercept/forward.inc
$(B)/gen/profiler/intercept/forward.inc: $(FORWARD_SOURCES) profiler/record/opencl.h config.mk
	$(call say,GEN) $(CC) $(ALL_CPPFLAGS) -E -P profiler/record/opencl.h | \
		awk -f $(FORWARD_SOURCES) - >$@

$(B)/gen/profiler/intercept/shim.map: $(FORWARD_SOURCES) profiler/intercept/shim.map
	$(call say,GEN) awk -v map=1 -f $(FORWARD_SOURCES) | cat - profiler/intercept/shim.map >$@
