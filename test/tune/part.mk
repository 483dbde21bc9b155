TUNE_INSIDERS = $(addprefix $(B)/test/tune/,forms_app same_form_app) $(call tests_in,tune)

.SECONDEXPANSION:
$(TUNE_INSIDERS): $$(WORKBENCH_PARTS)
$(TUNE_INSIDERS): private LIBS = $(REPORT_LIBS)
$(B)/test/tune/proof_test: private LIBS += -Wl,--wrap=program_run,--wrap=form_of
