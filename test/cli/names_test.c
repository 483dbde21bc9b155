/* Symbols become the names that people use. The symbols are GCC's, Clang's and rustc's. */
#include "profiler/analysis/symbols/parts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void expect(const char *symbol, const char *wanted)
{
    char *name = symbol_plain_name(symbol);
    assert_string_equal(name, wanted);
    free(name);
}

static void parameters_return_types_and_template_arguments_go(void **state)
{
    (void)state;
    expect("_ZN2cv5CannyERKNS_3MatEd", "cv::Canny");
    expect("_ZNK2cv1S3runEv", "cv::S::run");
    expect("_ZN2cv3MatD2Ev", "cv::Mat::~Mat");
    expect("_ZN2cv1fILi3EEEbi", "cv::f");
    expect("_ZNKR2cv3Mat2atISt6vectorIiSaIiEEEET_i", "cv::Mat::at");
    expect("_ZN2cv4nameB5cxx11Ev", "cv::name");
    expect("_ZN2cv12_GLOBAL__N_16hiddenEPFviE", "cv::hidden");
    expect("_ZThn8_N2cv1S3runEv", "cv::S::run");
    expect("_ZN4demo6detect17h0123456789abcdefE", "demo::detect");
}

static void operators_and_lambdas_stay_whole(void **state)
{
    (void)state;
    expect("_ZN2cv3MatlsEi", "cv::Mat::operator<<");
    expect("_ZNK2cv3MatltERKS0_", "cv::Mat::operator<");
    expect("_ZN2cvltIiEEbT_NS_3MatE", "cv::operator<");
    expect("_ZN2cv3MataSIiNS_4SizeEEERS0_T_", "cv::Mat::operator=");
    expect("_ZN2cvgtIiEEbT_NS_3MatE", "cv::operator>");
    expect("_ZN2cv3MatlSIiEEvT_", "cv::Mat::operator<<=");
    expect("_ZN2cv3MatnwEm", "cv::Mat::operator new");
    expect("_ZNK2cv3MatcvbEv", "cv::Mat::operator bool");
    expect("_ZN2cv9operatorsEv", "cv::operators");
    expect("_ZZNK2cv1S3runEvENKUliE_clEi", "cv::S::run::{lambda#1}::operator()");
    expect("_ZZ4mainENK3$_0clEv", "main::$_0::operator()");
}

static void a_compilers_copies_have_the_functions_name(void **state)
{
    (void)state;
    expect("detect.constprop.0.isra.0", "detect");
    expect("detect.part.3", "detect");
    expect("_ZN2cv5CannyERKNS_3MatEd.cold", "cv::Canny");
    expect("__libc_start_main@@GLIBC_2.34", "__libc_start_main");
}

static void other_symbols_are_left_alone(void **state)
{
    (void)state;
    expect("f", "f"); /* as a mangled type, this would be "float" */
    expect("main.detect", "main.detect");
    expect("_Znot_mangled", "_Znot_mangled");
}

static void any_prefix_of_a_symbol_has_a_name(void **state)
{
    (void)state;
    char symbol[] = "_ZZNKR2cv3Mat2atISt6vectorIiSaIiEEEET_iENKUliE_clEi";
    for (size_t length = strlen(symbol); length > 0; symbol[--length] = '\0') {
        char *name = symbol_plain_name(symbol);
        assert_true(name && *name);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_return_types_and_template_arguments_go),
        cmocka_unit_test(operators_and_lambdas_stay_whole),
        cmocka_unit_test(a_compilers_copies_have_the_functions_name),
        cmocka_unit_test(other_symbols_are_left_alone),
        cmocka_unit_test(any_prefix_of_a_symbol_has_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
