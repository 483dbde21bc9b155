$(call tests_in,lib) $(B)/test/lib/tour_app: $(LIBOCLAP) $(LIBPROF)
$(B)/test/lib/exit_app: $(call objects,test/apps/awkward/rig.c) $(LIBKERNELS) $(LIBOCLAP) $(LIBPROF)
$(B)/test/lib/source_test: $(BASE)
