#!/usr/bin/env bash
# The ways into a program, with loaders that have layers and loaders that do not.
# shellcheck source=test/cli/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

system_loader=$("$launch" loaders)

# plain_loader FOLDER makes a loader that, like CUDA's, takes no notice of OPENCL_LAYERS.
plain_loader() {
    mkdir -p "$1"
    LC_ALL=C sed s/OPENCL_LAYERS/OPENCL_NOTHIN/g "$system_loader" >"$1/libOpenCL.so.1"
}

way() {
    jq -r .attach "$1/0.run"
}

test_each_way_counts_each_launch_once() {
    for way in auto layer shim preload; do
        oclap run -q -o $way --attach $way "$launch" a:2 "!$launch b:3"
        equal "$(counts $way)" "a:2 b:3"
    done
    equal "$(way auto) $(way layer) $(way shim) $(way preload)" "shim layer shim shim"
}

test_both_ways_at_once_count_each_launch_once() {
    oclap run -q -o r sh -c "$launch a:2"
    equal "$(way r) $(counts r)" "shim a:2"
}

test_the_flag_overrides_the_variable() {
    OCLAP_ATTACH=" Shim" oclap run -q -o variable true
    OCLAP_ATTACH=shim oclap run -q -o flag --attach layer true
    equal "$(way variable) $(way flag)" "shim layer"
}

test_a_loader_without_layers_on_the_library_path() {
    plain_loader cuda
    export LD_LIBRARY_PATH=$PWD/missing:$PWD/cuda
    contains "$(oclap run -q -o r "$launch" a:2 loaders)" "$PWD/cuda/libOpenCL.so.1"
    equal "$(way r) $(counts r)" "shim a:2"
    oclap run -q -o forced --attach layer "$launch" a:2
    contains "$(oclap report --json forced | jq -r '.warnings[].id')" "nothing-recorded"
}

test_a_program_keeps_the_loader_that_it_brings() {
    plain_loader "my app/own"
    for tag in runpath rpath; do
        cp "$apps/launch_$tag" "my app"
        contains "$(oclap run -q -o $tag "my app/launch_$tag" a:2 loaders)" "my app/own/libOpenCL"
        equal "$(counts $tag)" "a:2"
    done
    contains "$(oclap run -q -o script sh -c "'my app/launch_runpath' a:2 loaders")" "my app/own/"
    equal "$(counts script)" "a:2"
}

test_a_script_may_set_its_own_path() {
    plain_loader cuda
    for way in auto shim preload; do
        exits 0 oclap run -q -o $way --attach $way \
            sh -c 'LD_LIBRARY_PATH=cuda "$0" a:2 loaders' "$launch"
        contains "$(cat out)" "cuda/libOpenCL.so.1"
        equal "$(counts $way)$(cat err)" "a:2"
    done
}

test_a_script_may_set_its_own_preload_and_sees_what_it_has_set() {
    skip_if_sanitized
    plain_loader cuda
    export LD_LIBRARY_PATH=$PWD/cuda
    oclap run -q -o r sh -c 'export LD_PRELOAD=libm.so.6; "$0" a:1; env "$0" b:2; printenv LD_PRELOAD
        python3 -c "import os, sys; os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
os.execv(sys.argv[1], sys.argv[1:])" "$0" c:3' "$launch" >out
    equal "$(counts r) $(<out)" "a:1 b:2 c:6 libm.so.6"
    [[ $(LD_PRELOAD=libm.so.6 oclap run -q oclap run -q --attach layer cat /proc/self/maps) != *oclap-dl* ]]
}

test_a_script_may_unset_the_preload_and_sees_it_unset() {
    skip_if_sanitized
    plain_loader cuda
    export LD_LIBRARY_PATH=$PWD/cuda
    oclap run -q -o r sh -c 'unset LD_PRELOAD; "$0" a:1; bash -c "env $0 b:2; echo \${LD_PRELOAD-unset}"' \
        "$launch" >out
    equal "$(counts r) $(<out)" "a:1 b:2 unset"
}

test_each_way_to_start_a_child_keeps_the_shim_and_changes_nothing() {
    skip_if_sanitized
    plain_loader cuda
    export LD_LIBRARY_PATH=$PWD/cuda
    cc -w -xc - -o starts <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
extern char **environ;
int main(int count, char **words)
{
    char *command = words[1], *all[] = {"sh", "-c", command, 0};
    count > 2 ? setenv("LD_PRELOAD", words[2], 1) : unsetenv("LD_PRELOAD");
    int statuses[6] = {system(command), pclose(popen(command, "w"))};
    for (int i = 2; i < 6; i++)
        fork()   ? wait(&statuses[i])
        : i == 2 ? execl("/bin/sh", "sh", "-c", command, NULL)
        : i == 3 ? execlp("sh", "sh", "-c", command, NULL)
        : i == 4 ? execle("/bin/sh", "sh", "-c", command, NULL, environ)
                 : fexecve(open("/bin/sh", 0), all, environ);
    for (int i = 0; i < 6; i++)
        printf("%d\n", statuses[i]);
    return !system(NULL);
}
END
    local theirs command="'$launch' a:1; echo \"\$0 it's \${LD_PRELOAD-unset}\" '\\'; exit 3"
    for theirs in "" libm.so.6; do
        equal "$(oclap run -q -f -o r ./starts "$command" ${theirs:+"$theirs"} 2>&1)" \
            "$(./starts "$command" ${theirs:+"$theirs"})"
        equal "$(counts r)" a:6
    done
}

test_a_child_may_have_another_kind_of_loader_than_the_command() {
    plain_loader cuda
    oclap run -q -o r "$launch" a:2 "!LD_LIBRARY_PATH=cuda $launch b:3"
    equal "$(counts r)" "a:2 b:3"
}

test_the_layer_gets_past_a_script_that_replaces_the_path() {
    oclap run -q -o r sh -c 'LD_LIBRARY_PATH=/nowhere "$0" a:2' "$launch"
    equal "$(counts r)" "a:2"
}

test_a_users_layer_sees_what_it_would_alone_in_children_too() {
    export OPENCL_LAYERS=$apps/libcounting.so
    local steps=(a:2 "!$launch b:3")
    equal "$(oclap run -q -o r sh -c '"$0" "$@"' "$launch" "${steps[@]}")" \
        "$("$launch" "${steps[@]}")"
    equal "$(counts r)" "a:2 b:3"
    contains "$(oclap run -q -o shim --attach shim "$launch" a:2)" "layer saw 2 launches"
}

test_a_layer_that_a_script_puts_first_does_not_hide_children() {
    oclap run -q -o r --attach layer sh -c 'OPENCL_LAYERS=$1:$OPENCL_LAYERS "$0" a:2 "!$0 b:3"' \
        "$launch" "$apps/libcounting.so" >out
    equal "$(counts r) $(grep -c 'layer saw' out)" "a:2 b:3 2"
}

test_the_library_path_stays_as_it_is() {
    equal "$(LD_LIBRARY_PATH=/a:/b oclap run -q printenv LD_LIBRARY_PATH)" /a:/b
}

test_a_run_inside_another_preloads_once() {
    equal "$(oclap run -q --attach preload oclap run -q printenv LD_PRELOAD)" \
        "$(realpath "$build/lib/oclap/liboclap-dl.so")"
}

# The status is cl_khr_icd's.
test_the_preloaded_functions_have_no_platforms_without_a_loader() {
    skip_if_sanitized
    mkdir broken && head -c 64 "$system_loader" >broken/libOpenCL.so.1
    cc -w -xc - -o app -xnone "$build/lib/oclap/liboclap-shim.so" <<<'
        int main(void) { unsigned n = 7; int status = clGetPlatformIDs(0, 0, &n);
            printf("%d %u %d", status, n, clGetPlatformIDs(0, 0, 0)); }'
    equal "$(LD_LIBRARY_PATH=broken:$build/lib/oclap ./app)" "-1001 0 -30"
}

test_the_shim_exports_all_that_the_loader_does() {
    symbols() { nm -D --defined-only "$1" | awk '$3 ~ /^cl/ { print $3 }' | sort; }
    (($(symbols "$system_loader" | wc -l) > 100))
    equal "$(comm -23 <(symbols "$system_loader") <(symbols "$build/lib/oclap/liboclap-shim.so"))" ""
}

test_a_tree_works_wherever_it_is_moved() {
    mkdir -p "new place/lib" && cp -r "$build/bin" "new place"
    cp -r "$build"/lib/{oclap,liboclap-prof.*} "new place/lib"
    ln -s "new place/bin/oclap" link
    for way in layer shim preload; do
        ./link run -q -o $way --attach $way "$launch" a:2
        equal "$(counts $way)" "a:2"
    done
    mv "new place" a:b
    refuses 125 "move oclap to a path without" a:b/bin/oclap run true
    rm -r a:b/lib/oclap
    refuses 125 "install oclap again" a:b/bin/oclap run true
}

test_nvtx_ranges_become_regions() {
    [[ -e $build/lib/oclap/liboclap-nvtx.so ]] || skip "built without the NVTX headers"
    equal "$(oclap run -q -o r "$apps/nvtx_app")" "depth 1"
    equal "$(oclap report --json r | jq -r '[.regions[] | select(.commands != []) |
        "\(.path)=\([.commands[].name] | sort | join("+"))"] | sort | join(", ")')" \
        "kept=kept, last=last, outer/grün 漢😀=outer_wide, outer/kept=outer_kept, $(
        )outer=outer_kept+outer_wide, second=second"
    equal "$(NVTX_INJECTION64_PATH=theirs oclap run -q printenv NVTX_INJECTION64_PATH)" "theirs"
}

run_tests
