# The program that runs captures in Oclgrind, which is built without run-time type information.
# Its files are compiled as one, since LLVM's headers take four seconds for each.
ifdef HAVE_OCLGRIND
SIMULATOR := $(B)/lib/oclap/oclap-simulator
ALL += $(SIMULATOR)

$(B)/obj/simulator.o: $(sort $(wildcard profiler/workbench/simulator/*.cpp)) config.mk
	$(call say,CXX) printf '#include "%s"\n' $(sort $(filter profiler/%.cpp,$^)) >$(@:.o=.cpp) && \
		$(CXX) -I. $(OCLGRIND_CFLAGS) $(OPENCL_CFLAGS) $(JANSSON_CFLAGS) $(CPPFLAGS) -std=c++17 \
		-Wall -Wextra $(if $(WERROR),-Werror) -O1 -DNDEBUG -fno-rtti \
		-fno-access-control -MMD -MP -c -o $@ $(@:.o=.cpp)

.SECONDEXPANSION:
$(SIMULATOR): $(B)/obj/simulator.o $(call objects,profiler/workbench/token.c) $$(CAPTURE_OBJECTS)
	$(call say,LINK) $(CXX) $(INSTRUMENT) $(LDFLAGS) -o $@ $^ $(OCLGRIND_LIBS) $(JANSSON_LIBS)
endif
