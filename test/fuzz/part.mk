# `make fuzzer` builds $(B)/fuzz/reader and folders, in a tree of its own that ignores checksums.
# Clang's check of pointer arithmetic is off because it objects to NULL + 0 in empty tables.
.PHONY: fuzzer
fuzzer:
	@$(MAKE) --no-print-directory B=$(B)/fuzz CC=clang CFLAGS='-O1 -g1 -fno-sanitize=pointer-overflow' \
		SANITIZE=fuzzer-no-link,address,undefined \
		CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION $(B)/fuzz/reader $(B)/fuzz/folders

$(B)/reader: $(call objects,test/fuzz/reader.c) $(REPORT_OBJECTS) $(ANALYSIS_OBJECTS) $(TRACE_OBJECTS)
	$(LINK) -fsanitize=fuzzer $(JANSSON_LIBS) $(DW_LIBS) $(SQLITE_LIBS) -ldl -lm

.SECONDEXPANSION:
$(B)/folders: $(call objects,test/fuzz/folders.c profiler/format/tuned.c profiler/report/terminal.c \
	$(addprefix profiler/workbench/,workbench.c child.c token.c tune/suspicion.c tune/reals.c \
	tune/reach.c \
	conditionals.c explain/kept.c \
	explain/counts.c explain/costs.c explain/findings.c explain/findings/*.c)) $$(CAPTURE_OBJECTS)
	$(LINK) -fsanitize=fuzzer $(JANSSON_LIBS) -lm

ifneq ($(filter * fuzz,$(or $(ONLY),*)),)
check-heavy: fuzzer
endif

$(B)/test/fuzz/seed_app: $(LIBOCLAP) $(LIBPROF)
