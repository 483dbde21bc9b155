$(call tests_in,record): $(LIBPROF) $(TRACE_OBJECTS) $(B)/obj/profiler/record/collect/histogram.o
$(call tests_in,record): private LIBS = $(JANSSON_LIBS)
$(B)/test/record/budget_app: $(LIBPROF)
$(B)/test/record/sleep_estimate_test: $(call objects,profiler/record/calls/sleep_estimate.c) $(BASE)
