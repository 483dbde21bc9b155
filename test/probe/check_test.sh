#!/usr/bin/env bash
# oclap check as a command. check_heavy.sh has the planted faults.
# shellcheck source=test/probe/common.sh
source "$(dirname "$0")/common.sh"

# finds STATUS [OPTION]... FAULT leaves the JSON in found.json.
finds() {
    exits "$1" oclap check --no-simulator --json found.json "${@:2:$#-2}" -- "$faults" "${!#}"
}

test_an_error_names_kernel_argument_and_caller_and_leaves_a_capture() {
    finds 1 write-past-end
    equal "$(jq -c '.errors | map([.id, .kernel, .line, .argument, .count, .capture])' found.json)" \
        '[["out-of-bounds","store",null,0,1,"faults_app.check/store"]]'
    contains "$(<err)" "argument 0 (out), which has 4092 bytes: up to 4 bytes beyond"
    contains "$(<err)" "the simulator was turned off"
    ! grep -q 'define HAVE_DW' "$root/config.h" || contains "$(<err)" "Called in launch_on"
    equal "$(find faults_app.check -perm /077)" ""
    exits 1 oclap check --no-simulator faults_app.check/store
    contains "$(<err)" "out-of-bounds in kernel store"
}

test_errors_behind_a_library_of_headers_are_told_apart_by_the_programs_lines() {
    skip_if_sanitized
    grep -q 'define HAVE_DW' "$root/config.h" || skip "needs libdw"
    cc -g -w -DCL_TARGET_OPENCL_VERSION=120 -x c -o app - -lOpenCL <<'END'
#include <CL/cl.h>
cl_command_queue queue;
cl_mem buffer;
#line 1 "/usr/include/wrapper.h"
void inner(int n) { n ? inner(n - 1) : clEnqueueWriteBuffer(queue, buffer, 1, 4, 4, &n, 0, 0, 0); }
void upload(void) { inner(10); }
#line 1 "app.c"
int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, 0);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    queue = clCreateCommandQueue(context, device, 0, 0);
    buffer = clCreateBuffer(context, 0, 4, 0, 0);
    upload();
    upload();
}
END
    exits 1 oclap check --no-simulator -- ./app
    equal "$(grep Called err | xargs)" \
        "Called in upload (wrapper.h:2), from main (app.c:9) Called in upload (wrapper.h:2), from main (app.c:10)"
}

test_a_race_names_both_commands_by_either_way_in() {
    local way
    for way in layer shim; do
        finds 1 --attach $way fill-and-copy
        contains "$(jq -r '.errors[].message' found.json)" \
            "Put the event of clEnqueueFillBuffer into the wait list of clEnqueueCopyBuffer"
    done
}

test_a_refusal_is_put_into_words() {
    finds 1 upload-past-end
    contains "$(jq -r '.errors[].message' found.json)" "writes bytes 4 to 4099 of a buffer of 4096"
    finds 1 local-size-does-not-divide
    contains "$(jq -r '.errors[].message' found.json)" "local size 48 does not divide global size 1024"
}

test_failed_builds_and_queries_are_notes() {
    finds 0 probing-for-features
    equal "$(jq -c '[.errors, (.notes | length)]' found.json)" "[[],3]"
    contains "$(<err)" no_such_type
}

test_a_program_builds_where_the_checks_own_option_breaks_the_driver() {
    use_fake
    FAKE_LIKE=nvidia finds 0 kernel-without-parameters
    equal "$(jq -c '[.errors, .notes]' found.json)" "[[],[]]"
}

test_a_simulator_without_its_library_is_missing() {
    [[ -x $build/lib/oclap/oclap-simulator ]] || skip "built without Oclgrind"
    touch "$(ldd "$build/lib/oclap/oclap-simulator" | grep -om 1 'liboclgrind[^ ]*' | head -n 1)"
    LD_LIBRARY_PATH=$PWD exits 0 oclap check --json found.json -- "$faults" write-past-end fixed
    equal "$(jq -c '.checked.simulator | [.state, .skipped]' found.json)" '["missing",{}]'
    contains "$(tr -s ' \n' ' ' <err)" "install oclgrind"
}

test_a_wait_that_fails_is_a_crash() {
    use_fake
    FAKE_FAIL=clFinish:1 finds 1 kernel-without-parameters
    equal "$(jq -c '.errors | map([.id, .message[:15]])' found.json)" '[["crash","clFinish failed"]]'
}

test_the_same_error_of_two_processes_is_given_once() {
    exits 1 oclap check --json found.json -- sh -c "'$faults' upload-past-end; '$faults' upload-past-end"
    equal "$(jq -c '[.errors[].count, .checked.processes]' found.json)" "[2,2]"
}

test_suppressions() {
    printf '\xef\xbb\xbf# accepted\r\n\r\nRace\tother\r\nout-of-*  st?re # for now\r\n' >rules
    finds 0 --suppress rules write-past-end
    equal "$(jq -c '[.errors, .suppressed]' found.json) $(ls -d ./*.check 2>/dev/null)" "[[],1] "
    finds 1 --suppress rules fill-and-copy
    echo 'out-of-bounds store 99' >rules
    finds 1 --suppress rules write-past-end
    local line
    for line in 'rase *' race 'race k x' 'race k 0' 'race k 1 2'; do
        printf '\n%s\n' "$line" >rules
        exits 125 oclap check --suppress rules -- true
        contains "$(<err)" "rules:2: "
    done
}

test_no_errors_never_stands_for_not_looking() {
    exits 7 oclap check --json found.json -- sh -c 'echo mine; exit 7'
    equal "$(<out) $(jq -c '[.schema, .errors, .status, .checked.processes]' found.json)" "mine [1,[],7,0]"
    contains "$(<err)" "nothing was checked"
    exits 125 oclap check --json no/such/file -- touch ran
    [[ ! -e ran ]]
}

run_tests
