$(addprefix $(B)/test/wrap/,confined_app waiting_app own_app): $(call objects,test/apps/awkward/rig.c)
$(B)/test/wrap/own_app: $(LIBPROF)
$(B)/test/wrap/linked_app: $(call objects,test/apps/awkward/rig.c) $(LIBOCLAP) $(LIBPROF)
$(B)/test/wrap/steps_app $(B)/test/wrap/extensions_app: $(call objects,test/apps/awkward/rig.c)

# A privileged program may not find libraries through $ORIGIN.
$(B)/test/wrap/privileged_app: private LIBS = -Wl,-rpath,'$(abspath $(B)/lib)'
$(B)/test/wrap/privileged_app: $(LIBPROF)

TEST_NEEDS += $(B)/test/wrap/first_app
$(B)/test/wrap/first_app: $(B)/obj/$(B)/gen/first.o $(LIBOCLAP) $(LIBPROF)
	$(LINK)

$(call tests_in,wrap): private LIBS = $(JANSSON_LIBS) $(DW_LIBS)
$(call tests_in,wrap): $(ANALYSIS_OBJECTS) $(TRACE_OBJECTS)

# Only LeakSanitizer sees what a failure leaks.
ifneq ($(and $(findstring address,$(SANITIZE)),$(filter * wrap,$(TEST_AREAS))),)
TESTS += test/wrap/faults_heavy.sh
endif
