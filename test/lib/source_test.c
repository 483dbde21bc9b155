/* What the cache's key covers: however a header is reached, a change in it must show. */
#include "base/source.h"
#include "test/lib/harness.h"

#include <sys/stat.h>
#include <unistd.h>

static void enter_new_folder(void)
{
    assert_int_equal(chdir(scratch_folder()), 0);
    assert_int_equal(mkdir("a b", 0700), 0);
    assert_int_equal(mkdir("c", 0700), 0);
}

static void assert_follows(const char *source, const char *flags, const char *header)
{
    write_text(".", header, "#define N 1\n");
    struct reading before = read_source(source, flags), again = read_source(source, flags);
    write_text(".", header, "#define N 2\n");
    struct reading after = read_source(source, flags);
    if (!before.certain || before.includes.words[0] != again.includes.words[0] ||
        before.includes.words[0] == after.includes.words[0])
        fail_msg("%s is not followed in: %s %s", header, flags, source);
}

TEST(every_spelling_of_an_include_is_followed)
{
    static const char *const sources[] = {"#include \"x.h\"",
                                          "#import \"x.h\"",
                                          "# /* a\nb */ include /**/ <x.h>",
                                          "#inc\\\nlude \"x.\\\r\nh\"",
                                          "%:include\"x.h\"",
                                          "#include_next <x.h>",
                                          "#include \\ \n\"x.h\"",
                                          "/* it's */ #include \"x.h\""};
    enter_new_folder();
    for (size_t i = 0; i < LENGTH(sources); i++)
        assert_follows(sources[i], "-DN=1 -cl-mad-enable -I c", "c/x.h");
    assert_follows("#include <y.h>", "-I 'a b'", "a b/y.h");
}

TEST(a_folder_from_the_drivers_environment_is_searched)
{
    enter_new_folder();
    setenv("POCL_EXTRA_BUILD_FLAGS", "-Ic", 1);
    assert_follows("#include <x.h>", "", "c/x.h");
    setenv("POCL_EXTRA_BUILD_FLAGS", "-include c/x.h", 1);
    assert_false(read_source("", "").certain);
    unsetenv("POCL_EXTRA_BUILD_FLAGS");
}

TEST(a_linked_header_is_followed_from_each_of_its_folders)
{
    enter_new_folder();
    write_text(".", "one.h", "#include \"x.h\"\n");
    write_text(".", "x.h", "");
    assert_int_equal(symlink("../one.h", "c/two.h"), 0);
    assert_follows("#include \"one.h\"\n#include \"c/two.h\"", "", "c/x.h");
}

TEST(what_is_in_doubt_is_not_cached)
{
    static const char *const cases[][2] = {{"", "-imacros x.h"},
                                           {"", "-include x.h"},
                                           {"", "-isystem c"},
                                           {"", "-Wp,-include,x.h"},
                                           {"", "@more"},
                                           {"", "-DWHEN=__TIME__"},
                                           {"#include NAME", ""},
                                           {"#include <absent.h>", ""},
                                           {"?\?=include \"x.h\"", ""},
                                           {"__has_include(<z>)", ""},
                                           {"__DA\\\nTE__", ""}};
    enter_new_folder();
    write_text(".", "x.h", "");
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (read_source(cases[i][0], cases[i][1]).certain)
            fail_msg("this would be cached: %s %s", cases[i][1], cases[i][0]);
    assert_true(read_source("// # embeddings in a row\n// #important", "").certain);
}

TEST(questions_about_the_whole_launch_are_found_by_dimension)
{
    assert_int_equal(read_source("get_global_id(0) + get_local_size(d)", "").asks_ids, 0);
    assert_int_equal(read_source("get_global_size( 1 )", "").asks_sizes, 2);
    assert_int_equal(read_source("get_group_id(d)", "").asks_ids & 7, 7);
    assert_int_equal(read_source("get_ ## what(0)", "").asks_sizes & 7, 7);
    assert_int_equal(read_source("GROUP", "-DGROUP=get_group_id(0)").asks_ids, 1);
}

RUN_TESTS(LISTED(every_spelling_of_an_include_is_followed),
          LISTED(a_folder_from_the_drivers_environment_is_searched),
          LISTED(a_linked_header_is_followed_from_each_of_its_folders),
          LISTED(what_is_in_doubt_is_not_cached),
          LISTED(questions_about_the_whole_launch_are_found_by_dimension))
