#!/usr/bin/env bash
# The shim gives a program the very library that it gets bare, with the same exports, and records it.
# shellcheck source=test/cli/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

opening=$apps/opening_app
vendor=$apps/vendor
VENDOR_DRIVER=$(cat "$OCL_ICD_VENDORS"/*.icd)
export VENDOR_DRIVER

# as_bare TEXT COMMAND... expects the text, and by each way the same output and five uploads.
as_bare() {
    local bare way
    bare=$("${@:2}")
    contains "$bare" "$1"
    for way in ${ways:-auto shim}; do
        equal "$way $(oclap run -q -f -o r --attach "$way" -- "${@:2}" 2>&1)" "$way $bare"
        equal "$(counts r)" "${recorded:-write buffer:5}"
    done
}

# compile OUTPUT ARGUMENT... builds a form of test/cli/opening_app.c, or of $source.
compile() {
    skip_if_sanitized
    cc -w -D_GNU_SOURCE -I"$root" -I"$root/include" -DCL_TARGET_OPENCL_VERSION=300 -O2 -o "$1" \
        "${source:-$root/test/cli/opening_app.c}" "${@:2}" -ldl
}

# plain_loader makes own/libOpenCL.so.1 a loader that has no layers.
plain_loader() {
    mkdir -p own
    LC_ALL=C sed s/OPENCL_LAYERS/OPENCL_NOTHIN/g "$("$launch" loaders)" >own/libOpenCL.so.1
}

# host FLAGS [ARGUMENT...] builds ./host, which opens its arguments so and calls any `main` in them.
host() {
    cat >host.c <<END
#include <dlfcn.h>
int main(int count, char **names)
{
    while (*++names) {
        void *plug_in = dlopen(*names, $1);
        int (*run)(int, char **) = plug_in && **names == '/' ? dlsym(plug_in, "main") : 0;
        if (!plug_in || (run && run(1, names)))
            return 1;
    }
    return 0;
}
END
    source=host.c compile host "${@:2}"
}

# only NAME puts the vendor's library first on the library path, under that name alone.
only() {
    mkdir -p own && cp "$vendor/libmali.so" "own/$1"
    export LD_LIBRARY_PATH=$PWD/own
}

test_a_vendors_library_is_recorded_when_opened_by_path_or_by_its_own_name() {
    as_bare "Vendor, version 42, SVM no and no, in all no" "$opening" "$vendor/libmali.so"
    only libPVROCL.so
    as_bare "no libmali.so" "$opening" libmali.so libPVROCL.so
}

test_each_of_the_loaders_names_leads_where_it_does_bare() {
    only libOpenCL.so
    as_bare "Vendor, version 42" "$opening" libOpenCL.so
    as_bare "Fake platform 0, version 0, SVM yes and yes" "$opening" libOpenCL.so.1
}

test_the_run_path_of_whoever_opens_it_counts() {
    skip_if_sanitized # a sanitizer calls dlopen in the program's place
    cp "$apps/opening_runpath" .
    mkdir own && cp "$vendor/libmali.so" own/libOpenCL.so.1 && cp "$vendor/libmali.so" own
    as_bare Vendor ./opening_runpath libOpenCL.so.1
    as_bare Vendor ./opening_runpath libmali.so
}

test_a_linked_vendors_library_keeps_its_exports_and_its_gaps() {
    local name
    export LD_LIBRARY_PATH=$vendor
    for name in libmali.so libOpenCL.so.1; do
        ways="auto shim preload" as_bare "Vendor, version 42, SVM no and no" "$vendor/linked-$name"
    done
    as_bare "version 42" sh -c '"$0"' "$vendor/linked-libOpenCL.so.1"
}

test_a_scripts_program_binds_at_its_start_to_a_library_that_it_finds_itself() {
    local library=$vendor/libOpenCL.so.1
    compile app -DLINKED "$library" -Wl,-z,now,--enable-new-dtags,-rpath,"$vendor"
    as_bare "Vendor, version 42, SVM no and no" sh -c './app; true'
    as_bare "Vendor, version 42, SVM no and no" \
        sh -c 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$1 "$0"' "$vendor/linked-libOpenCL.so.1" "$vendor"
    as_bare "Vendor, version 42, SVM no and no" \
        sh -c 'LD_LIBRARY_PATH=$1 "$0"' "$vendor/linked-libmali.so" "$vendor"
}

test_a_python_module_binds_at_once_to_a_library_that_it_finds_itself() {
    compile module.so -DLINKED -DPLUG_IN -shared -fPIC "$vendor/libOpenCL.so.1" \
        -Wl,--enable-new-dtags,-rpath,"$vendor"
    as_bare "Vendor, version 42, SVM no and no" python3 -c 'import ctypes; ctypes.CDLL("./module.so")'
}

test_a_program_is_seen_however_it_was_linked() {
    local flags
    for flags in "-Wl,-z,lazy" "-fno-plt" "-Wl,--hash-style=sysv" "-fno-pic -no-pie -O0 -Wl,-z,lazy"; do
        # shellcheck disable=SC2086
        compile app -DLINKED $flags "$vendor/libmali.so" -Wl,-rpath,"$vendor"
        as_bare "Vendor, version 42" ./app
    done
}

test_a_program_at_a_fixed_address_may_take_a_functions_address() {
    echo 'int clEnqueueWriteBuffer(); void *take(void) { return clEnqueueWriteBuffer; }' >takes.c
    compile app -DLINKED -fno-pic -no-pie takes.c "$vendor/libmali.so" -Wl,-z,lazy,-rpath,"$vendor"
    as_bare "Vendor, version 42" ./app
}

test_a_plug_ins_constructor_is_seen_however_it_is_loaded() {
    local flags
    compile plug.so -DLINKED -DPLUG_IN -shared -fPIC "$vendor/libmali.so" -Wl,-z,lazy,-rpath,"$vendor"
    for flags in RTLD_LAZY RTLD_NOW "RTLD_LAZY | RTLD_GLOBAL"; do
        host "$flags"
        ways="auto preload" as_bare "Vendor, version 42, SVM no and no" ./host ./plug.so
    done
    host RTLD_NOW -Wl,--no-as-needed "$PWD/plug.so"
    as_bare "Vendor, version 42" ./host
}

test_a_plug_in_without_start_files_is_seen_from_the_first_look_into_it() {
    compile plug.so -DLINKED -shared -fPIC -nostartfiles "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    host RTLD_LAZY
    as_bare "Vendor, version 42" ./host "$PWD/plug.so"
}

test_a_plug_in_that_binds_deeply_keeps_its_own_library() {
    plain_loader
    compile plug.so -DLINKED -shared -fPIC "$vendor/libmali.so" -Wl,-z,lazy,-rpath,"$vendor"
    host "RTLD_LAZY | RTLD_DEEPBIND" -Wl,--no-as-needed,-rpath,"$PWD/own" own/libOpenCL.so.1
    as_bare "Vendor, version 42" ./host "$PWD/plug.so"
    echo 'int opening(int, char **);
        int main(void) { return opening(2, (char *[]){"", "libOpenCL.so.1"}); }' >opens.c
    compile opening.o -c -fPIC -Dmain=opening
    source=opens.c compile opens.so -shared -fPIC opening.o
    as_bare "Fake platform 0" ./host "$PWD/opens.so"
}

test_a_plug_ins_library_comes_before_that_of_a_library_that_it_needs() {
    plain_loader
    compile inner.so -DLINKED -DPLUG_IN -shared -fPIC own/libOpenCL.so.1 -Wl,-z,lazy,-rpath,"$PWD/own"
    cc -shared -xc /dev/null -xnone -o plug.so -Wl,--no-as-needed,-rpath,"$vendor" "$PWD/inner.so" \
        "$vendor/libmali.so"
    host RTLD_LAZY
    as_bare "Vendor, version 42" ./host ./plug.so
}

# needing OUTPUT LIBRARY... builds an empty library that needs these.
needing() {
    cc -shared -xc /dev/null -xnone -o "$1" -Wl,--no-as-needed,-rpath,"$vendor" "${@:2}"
}

test_a_library_deep_in_a_plug_in_gets_the_plug_ins_library() {
    plain_loader
    compile inner.so -DLINKED -DPLUG_IN -shared -fPIC own/libOpenCL.so.1 -Wl,-z,lazy,-rpath,"$PWD/own"
    needing middle.so "$PWD/inner.so"
    needing plug.so "$PWD/middle.so" "$vendor/libmali.so"
    host RTLD_LAZY
    as_bare "Vendor, version 42" ./host ./plug.so
}

test_a_plug_in_is_not_taken_for_a_library_of_its_name() {
    plain_loader
    mkdir other && needing other/plug.so own/libOpenCL.so.1 -Wl,-rpath,"$PWD/own"
    needing first.so -Lother -l:plug.so -Wl,-rpath,"$PWD/other"
    compile plug.so -DLINKED -DPLUG_IN -shared -fPIC "$vendor/libmali.so" -Wl,-z,lazy,-rpath,"$vendor"
    host RTLD_LAZY
    as_bare "Vendor, version 42" ./host ./first.so ./plug.so
}

test_a_binding_may_take_dlsym_from_the_c_librarys_handle() {
    echo '#include <dlfcn.h>
        #define FROM_LIBC(name) ((__typeof__(&name))(dlsym)((dlopen)("libdl.so.2", RTLD_NOW), #name))
        #define dlopen(...) FROM_LIBC(dlopen)(__VA_ARGS__)
        #define dlsym(...) FROM_LIBC(dlsym)(__VA_ARGS__)' >binding.h
    compile app -include binding.h
    as_bare "Vendor, version 42, SVM no and no" ./app "$vendor/libmali.so"
}

test_a_plug_in_binds_deeply_though_a_constructor_opens_something() {
    plain_loader
    echo '__attribute__((constructor)) static void f(void) { dlopen("libm.so.6", 1); }' >opens.c
    source=opens.c compile opens.so -shared -fPIC
    compile plug.so -DLINKED -shared -fPIC -Wl,--no-as-needed,-z,lazy,-rpath,"$vendor" \
        "$vendor/libmali.so" "$PWD/opens.so"
    host "RTLD_LAZY | RTLD_DEEPBIND" -Wl,--no-as-needed,-rpath,"$PWD/own" own/libOpenCL.so.1
    as_bare "Vendor, version 42" ./host "$PWD/plug.so"
}

test_a_program_may_call_through_a_librarys_table() {
    local flags
    echo 'int clEnqueueNDRangeKernel(); void *const table[] = {0, clEnqueueNDRangeKernel};' >table.c
    cat >calls.c <<'END'
#include <CL/cl.h>
extern __typeof__(&clEnqueueNDRangeKernel) const table[];
#define clEnqueueNDRangeKernel table[1]
#include "test/cli/launch.h"
int main(void) { return launch("a", 2), !puts("done"); }
END
    plain_loader
    source=table.c compile table.so -shared -fPIC own/libOpenCL.so.1
    for flags in -fPIE "-fno-pic -no-pie"; do
        # shellcheck disable=SC2086
        source=calls.c compile app $flags "$PWD/table.so" own/libOpenCL.so.1
        LD_LIBRARY_PATH=own recorded=a:2 as_bare "done" ./app
    done
}

test_a_library_that_exports_nothing_is_seen() {
    echo '{ local: *; };' >none.map
    compile plug.so -DLINKED -DPLUG_IN -shared -fPIC "$vendor/libmali.so" \
        -Wl,--version-script=none.map,-rpath,"$vendor"
    host RTLD_NOW
    as_bare "Vendor, version 42" ./host ./plug.so
}

test_a_child_may_call_dlsym_though_a_thread_of_its_parent_was_in_it() {
    cat >forks.c <<'END'
#include <dlfcn.h>
#include <pthread.h>
static void *ask(void *library) { for (;;) dlsym(library, "cos"); }
int main(void)
{
    void *library = dlopen("libm.so.6", RTLD_NOW);
    int status = !dlsym(library, "cos");
    pthread_create(&(pthread_t){0}, 0, ask, library);
    for (int i = 0; i < 200 && !status; i++)
        fork() ? wait(&status) : (alarm(10), _exit(!dlsym(library, "sin")), 0);
    return !!status;
}
END
    source=forks.c compile forks -pthread
    oclap run -q -o r ./forks
}

test_a_plug_in_may_be_loaded_before_the_library_that_it_does_not_link() {
    cat >late.c <<'END'
#include "test/cli/launch.h"
#include <dlfcn.h>
int main(void) { return !dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL) || (launch("a", 2), !puts("done")); }
END
    plain_loader
    source=late.c compile plug.so -shared -fPIC -Wl,-z,lazy
    host RTLD_LAZY
    LD_LIBRARY_PATH=own recorded=a:2 as_bare "done" ./host "$PWD/plug.so"
    tee {1..8}.so <plug.so >9.so
    LD_LIBRARY_PATH=own recorded=a:2 as_bare "done" ./host ./{1..9}.so "$PWD/plug.so"
}

test_a_lazy_reference_keeps_the_library_that_it_was_bound_to() {
    echo 'int clGetPlatformIDs(void) { return 7; }' >stub.c
    echo '#include <dlfcn.h>
        int main(void)
        {
            void *stub = dlopen("./stub.so", RTLD_NOW | RTLD_GLOBAL);
            int first = clGetPlatformIDs();
            return dlclose(stub), !printf("%d %d", first, clGetPlatformIDs());
        }' >closes.c
    source=stub.c compile stub.so -shared -fPIC
    source=closes.c compile plug.so -shared -fPIC -Wl,-z,lazy
    host RTLD_LAZY
    equal "$(./host "$PWD/plug.so") $(oclap run -q -o r ./host "$PWD/plug.so")" "7 7 7 7"
}

# The thread would wait for the linker's lock, which the constructor holds.
test_a_lazy_plug_ins_constructor_may_wait_for_a_thread_that_calls_opencl() {
    echo '#include <pthread.h>
        static void *ask(void *unused) { return clFlush(0L), unused; }
        __attribute__((constructor)) static void start(void)
        {
            pthread_t thread;
            alarm(20), clFinish(0L), pthread_create(&thread, 0, ask, 0), pthread_join(thread, 0);
        }' >joins.c
    plain_loader
    source=joins.c compile plug.so -shared -fPIC -pthread own/libOpenCL.so.1 -Wl,-z,lazy,-rpath,"$PWD/own"
    host "RTLD_LAZY | (strstr(*names, \"libm.\") ? RTLD_GLOBAL : 0)" -include string.h
    cp "$vendor/libmali.so" .
    ./host libm.so.6 ./libmali.so ./plug.so
    oclap run -q -o r ./host libm.so.6 ./libmali.so ./plug.so
}

test_a_lazy_plug_in_gets_a_library_that_is_opened_for_all_before_its_first_call() {
    plain_loader
    printf '#pragma weak %s\n' clVendorVersion clVendorMark >weak.h
    local lazy=(-DLINKED -include weak.h -shared -fPIC "-Wl,-z,lazy") plug_in
    compile plug.so "${lazy[@]}" own/libOpenCL.so.1 -Wl,-rpath,"$PWD/own"
    compile layered.so "${lazy[@]}" "$("$launch" loaders)"
    cat >late.c <<'END'
#include <dlfcn.h>
int main(int count, char **names)
{
    void *plug_in = dlopen(names[1], RTLD_LAZY);
    char copy[32];
    /* More references than there are stubs: each plug-in goes, and the next lies elsewhere. */
    for (int i = 0; getenv("RELOAD") && i < 500; i++)
        dlclose(plug_in), mmap(0L, 16384L, 0, 0x22, -1, 0L), plug_in = dlopen(names[1], RTLD_LAZY);
    dlclose(plug_in);
    for (int i = 1; i <= 9; i++)
        sprintf(copy, "./%d.so", i), dlopen(copy, RTLD_LAZY);
    plug_in = dlopen(names[1], RTLD_LAZY);
    dlopen(names[2], RTLD_NOW);
    if (count > 3)
        dlopen(names[2], RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    return ((int (*)(int, char **))dlsym(plug_in, "main"))(1, names);
}
END
    source=late.c compile late -include stdlib.h
    RELOAD=1 ways=auto as_bare "Vendor" ./late ./plug.so "$vendor/libmali.so" for-all
    for plug_in in ./plug.so ./layered.so; do
        tee {1..8}.so <$plug_in >9.so
        as_bare "Fake platform 0" ./late $plug_in "$vendor/libmali.so"
        as_bare "Vendor" ./late $plug_in "$vendor/libmali.so" for-all
    done
}

test_a_lazy_call_of_a_function_that_nobody_has_fails_as_it_does_bare() {
    echo 'int main(void) { return clSVMFree(0, 0); }' >lacks.c
    source=lacks.c compile plug.so -shared -fPIC -Wl,-z,lazy
    host RTLD_LAZY
    exits 127 ./host "$PWD/plug.so"
    mv err bare
    exits 127 oclap run -q -o r ./host "$PWD/plug.so"
    equal "$(<err)" "$(<bare)"
}

test_constructors_keep_their_order() {
    local name
    for name in first second; do
        echo "__attribute__((constructor)) static void f(void) { puts(\"$name\"); }" >$name.c
    done
    source=first.c compile first.so -shared -fPIC
    compile second.so second.c -DLINKED -DPLUG_IN -shared -fPIC -Wl,--no-as-needed,-rpath,"$vendor" \
        "$vendor/libmali.so" "$PWD/first.so"
    host RTLD_NOW
    as_bare $'first\nVendor' ./host ./second.so
}

test_a_preloaded_tracer_sees_the_programs_calls_and_hides_none() {
    plain_loader
    cat >tracer.c <<'END'
#include <dlfcn.h>
#define TRACE(name) long name(long a, long b, long c, long d, long e, long f, long g, long h, long i) \
    { return puts(#name), ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f, g, h, i); }
TRACE(clGetPlatformIDs) TRACE(clGetEventInfo) TRACE(clCreateCommandQueue) TRACE(clEnqueueNDRangeKernel)
END
    source=tracer.c compile tracer.so -shared -fPIC
    local folder
    for folder in own nowhere; do
        LD_LIBRARY_PATH=$folder recorded=a:2 ways=auto \
            as_bare clEnqueueNDRangeKernel sh -c 'LD_PRELOAD=./tracer.so:$LD_PRELOAD "$0" a:2' "$launch"
    done
}

test_a_preloaded_sanitizer_starts_after_the_libraries_that_are_watched() {
    local runtime
    runtime=$(cc -print-file-name=libtsan.so)
    compile plug.so -DLINKED -shared -fPIC "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    host RTLD_NOW -Wl,--no-as-needed "$PWD/plug.so"
    [[ $(LD_PRELOAD=$runtime ./host 2>&1 && echo works) == works ]] || skip "ThreadSanitizer cannot be preloaded here"
    as_bare "Vendor, version 42" sh -c 'LD_PRELOAD=$0 ./host "$PWD/plug.so"' "$runtime"
}

test_an_extension_that_is_taken_straight_from_a_vendors_library_is_recorded() {
    compile linked -DKNOWN -DLINKED "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    compile opening -DKNOWN
    local recorded="wait for semaphores:2 write buffer:5"
    as_bare "status 0" ./linked
    as_bare "status 0" ./opening "$vendor/libmali.so"
    # The library is only the driver here, and the other calls go through the loader.
    as_bare "Fake platform 0" env EXTENSIONS_FROM="$vendor/libmali.so" ./opening libOpenCL.so.1
}

test_an_extension_of_a_library_that_is_not_recorded_is_left_alone() {
    compile opening -DKNOWN
    cp "$vendor/libmali.so" second.so
    exits 0 oclap run -q -o r ./opening "+$vendor/libmali.so" "$PWD/second.so"
    equal "$(grep -c 'status 0' out) $(counts r)" "2 wait for semaphores:2 write buffer:5"
}

test_an_unknown_enqueue_function_of_a_vendors_library_is_warned_of() {
    compile linked -DUNKNOWN -DLINKED "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    compile opening -DUNKNOWN
    local program
    for program in linked opening; do
        oclap run -q -o $program.oclap ./$program "$vendor/libmali.so" >out
        contains "$(oclap report --json $program.oclap | jq -r '.warnings[].message')" clEnqueueVendorWork
    done
}

test_a_loader_that_is_opened_by_its_path_needs_no_layers() {
    LC_ALL=C sed s/OPENCL_LAYERS/OPENCL_NOTHIN/g "$("$launch" loaders)" >plain.so
    as_bare "Fake platform 0" "$opening" "$PWD/plain.so"
}

test_modules_that_link_the_loader_are_seen_before_and_after_it_is_opened_for_all() {
    skip_if_sanitized
    plain_loader
    ln -s libOpenCL.so.1 own/libOpenCL.so
    cp "$apps/liblaunch.so" first.so && cp first.so second.so
    local order
    for order in "./first.so libOpenCL.so ./second.so" "libOpenCL.so.1 ./first.so ./second.so"; do
        # shellcheck disable=SC2086
        LD_LIBRARY_PATH=own oclap run -q -f -o r python3 -c 'import ctypes, sys
for name in sys.argv[1:]:
    ctypes.CDLL(name, ctypes.RTLD_LOCAL if "/" in name else ctypes.RTLD_GLOBAL)' $order
        equal "$(counts r)" "at_load:4"
    done
}

test_work_through_a_second_library_is_owned_up_to() {
    cp "$vendor/libmali.so" second.so
    exits 0 oclap run -q -o r "$opening" "+$vendor/libmali.so" "$PWD/second.so"
    contains "$(<err)" "two OpenCL libraries"
    equal "$(grep -c 'status 0' out) $(counts r)" "2 write buffer:5"
    exits 0 oclap run -q -f -o r "$opening" "+$vendor/libmali.so" "$("$launch" loaders)"
    contains "$(<err)" "two OpenCL libraries"
}

test_work_through_a_linked_loader_after_a_vendors_library_is_owned_up_to() {
    cat >both.c <<'END'
#include "test/cli/launch.h"
int opening(int, char **);
int main(int count, char **words) { return opening(count, words) || (launch("a", 2), 0); }
END
    compile opening.o -c -Dmain=opening
    source=both.c compile both opening.o "$("$launch" loaders)"
    exits 0 oclap run -q -o r ./both "$vendor/libmali.so"
    contains "$(<err)" "two OpenCL libraries"
    equal "$(counts r)" "write buffer:5"
    compile first.so -DLINKED -DPLUG_IN -shared -fPIC "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    host RTLD_NOW
    exits 0 oclap run -q -f -o r ./host ./first.so "$apps/liblaunch.so"
    contains "$(<err)" "two OpenCL libraries"
}

test_a_library_that_passes_its_calls_on_to_a_loader_is_no_second_one() {
    local name
    for name in $(nm -D --defined-only "$vendor/libmali.so" | awk '$3 !~ /Vendor|KHR/ { print $3 }'); do
        echo "static long (*to_$name)();
            __attribute__((constructor)) static void find_$name(void)
                { to_$name = dlsym(dlopen(\"libOpenCL.so.1\", RTLD_NOW), \"$name\"); }
            long $name(long a, long b, long c, long d, long e, long f, long g, long h, long i)
                { return to_$name(a, b, c, d, e, f, g, h, i); }"
    done >wrapper.c
    source=wrapper.c compile wrapper.so -shared -fPIC -include dlfcn.h
    as_bare "Fake platform 0" "$opening" "$PWD/wrapper.so"
}

test_a_loader_with_layers_is_recorded_after_one_without() {
    local loader
    loader=$("$launch" loaders)
    LC_ALL=C sed s/OPENCL_LAYERS/OPENCL_NOTHIN/g "$loader" >plain.so
    oclap run -q -o r "$opening" "+$PWD/plain.so" "$loader"
    equal "$(counts r)" "write buffer:10"
}

test_a_loader_without_layers_is_recorded_after_any_loader() {
    local first
    plain_loader
    sed s/libOpenCL.so.1/libOpenCL.so.2/ own/libOpenCL.so.1 >plain.so
    for first in "$("$launch" loaders)" own/libOpenCL.so.1; do
        ways=auto recorded="write buffer:10" as_bare "status 0" "$opening" "+$first" ./plain.so
    done
}

# driver_too builds a vendor's library that loaders can also use.
driver_too() {
    echo 'void clIcdGetPlatformIDsKHR(void) {}' >icd.c
    sed 's/clFlush;/& clIcd*;/' "$root/test/cli/vendor/vendor.map" >icd.map
    source=icd.c compile icd.so -shared -fPIC -Wl,--version-script=icd.map \
        "$build/obj/test/cli/vendor/vendor.o"
}

test_a_vendors_library_that_is_also_a_driver_is_recorded_after_a_loader() {
    driver_too
    compile opening -DKNOWN
    ways=auto recorded="wait for semaphores:4 write buffer:10" as_bare "version 42" \
        env EXTENSIONS_FROM=./icd.so ./opening +libOpenCL.so.1 ./icd.so
    exits 0 oclap check --no-simulator -- "$opening" +libOpenCL.so.1 ./icd.so
    contains "$(<err)" "10 commands"
}

test_what_a_driver_asks_of_a_vendors_library_is_not_the_programs_work() {
    driver_too
    echo 'int opening(int, char **);
        void *clGetExtensionFunctionAddress(void) { return 0; }
        int main(void) { return opening(2, (char *[]){"", "./icd.so"}); }' >wraps.c
    compile opening.o -c -fPIC -Dmain=opening
    cp "$apps/liblaunch.so" first.so
    source=wraps.c compile wraps.so -shared -fPIC opening.o
    host RTLD_LAZY
    ways=auto recorded=at_load:2 as_bare "version 42" ./host ./first.so "$PWD/wraps.so"
}

test_a_function_may_be_asked_for_by_its_version() {
    plain_loader
    echo '#include <dlfcn.h>
        #define dlsym(from, name) (dlvsym(from, name, "OPENCL_1.0") ?: dlvsym(from, name, "OPENCL_1.2"))' >by.h
    compile app -include by.h
    as_bare "Fake platform 0, version 0, SVM no and no" ./app own/libOpenCL.so.1
}

test_a_namespace_of_its_own_leaves_the_programs_keys_and_children_alone() {
    cat >apart.c <<'END'
#include <dlfcn.h>
#include <pthread.h>
int main(int count, char **names)
{
    pthread_key_t keys[4];
    for (long i = 0; i < 4; i++)
        pthread_key_create(&keys[i], 0), pthread_setspecific(keys[i], (void *)(i + 1));
    int status = !dlmopen(LM_ID_NEWLM, names[1], RTLD_NOW);
    for (int i = 0; i < 4; i++)
        printf("%ld ", (long)pthread_getspecific(keys[i]));
    fflush(0L);
    fork() ? wait(&status) : (exit(0), 0);
    return !printf("child %d", status);
}
END
    source=apart.c compile apart
    ways=auto recorded=at_load:2 as_bare "1 2 3 4 child 0" ./apart "$apps/liblaunch.so"
}

# owned_up_to TEXT COMMAND... expects the output as it is bare, and a warning with the text.
owned_up_to() {
    local bare
    bare=$("${@:2}")
    exits 0 oclap run -q -f -o r -- "${@:2}"
    equal "$(<out)" "$bare"
    contains "$(<err)" "$1"
    contains "$(oclap report --json r | jq -c .warnings)" process-missing
}

test_a_library_without_layers_in_a_namespace_of_its_own_is_owned_up_to() {
    plain_loader
    compile linked.so -DLINKED -shared -fPIC "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    compile opening.so -shared -fPIC
    echo '#include <dlfcn.h>
        int main(int count, char **names)
        {
            int (*run)(int, char **) = dlsym(dlmopen(LM_ID_NEWLM, names[1], RTLD_NOW), "main");
            return run(count - 1, names + 1);
        }' >apart.c
    source=apart.c compile apart
    owned_up_to namespace ./apart ./linked.so
    owned_up_to namespace ./apart ./opening.so own/libOpenCL.so.1
}

test_constructors_that_come_before_the_shim_are_owned_up_to() {
    plain_loader
    local plug=(-DLINKED -DPLUG_IN -shared -fPIC "-Wl,-rpath,$PWD/own:$vendor")
    echo 'int clVendorVersion(void) { return 0; } int clVendorMark(void) { return 0; }' >rest.c
    compile vendor.so "${plug[@]}" -nostartfiles "$vendor/libmali.so"
    compile loader.so "${plug[@]}" -nostartfiles rest.c own/libOpenCL.so.1
    compile whole.so "${plug[@]}" "$vendor/libmali.so"
    host RTLD_NOW
    owned_up_to "constructors ran" ./host "$PWD/vendor.so"
    ways=preload as_bare Vendor ./host "$PWD/vendor.so"
    as_bare "Fake platform 0" ./host "$PWD/loader.so"
    host RTLD_NOW -pg -rdynamic
    owned_up_to "constructors ran" ./host "$PWD/whole.so"
    compile quiet.so -DLINKED -shared -fPIC "$vendor/libmali.so" -Wl,-rpath,"$vendor"
    as_bare Vendor ./host "$PWD/quiet.so"
}

test_a_statically_linked_loader_without_layers_is_owned_up_to() {
    cat >static.c <<'END'
#include <CL/cl_icd.h>
#include <dlfcn.h>
int main(int count, char **names)
{
    void *driver = dlopen(count > 1 ? names[1] : "/etc/OpenCL/vendors", RTLD_NOW);
    void *(*address)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    int (*platforms)(int, cl_icd_dispatch ***, void *) = address("clIcdGetPlatformIDsKHR");
    cl_icd_dispatch **platform;
    char name[64];
    platforms(1, &platform, 0);
    return (*platform)->clGetPlatformInfo(platform, CL_PLATFORM_NAME, 64, name, 0) || puts(name) < 0;
}
END
    source=static.c compile static
    owned_up_to "linked in statically" ./static "$VENDOR_DRIVER"
}

test_a_driver_at_the_address_of_one_that_has_gone_keeps_its_own_functions() {
    echo 'void clIcdGetPlatformIDsKHR(void) {}
        int BEFORE(void) { return -1; } int clEnqueueWaitSemaphoresKHR(void) { return 1; }' >a.c
    echo 'void clIcdGetPlatformIDsKHR(void) {}
        int clEnqueueWaitSemaphoresKHR(void) { return 2; } int AFTER(void) { return -2; }' >b.c
    echo '#include <dlfcn.h>
        int main(int count, char **names)
        {
            for (void *library; *++names; dlclose(library))
                printf("%d ", ((int (*)())dlsym(library = dlopen(*names, RTLD_NOW), "clEnqueueWaitSemaphoresKHR"))());
            return 0;
        }' >turns.c
    source=a.c compile a.so -shared -fPIC
    source=b.c compile b.so -shared -fPIC
    source=turns.c compile turns
    equal "$(oclap run -q -o r ./turns ./a.so ./b.so ./a.so)" "1 2 1 "
}

test_a_second_loader_may_have_functions_that_the_first_lacks() {
    plain_loader
    LC_ALL=C sed s/clEnqueueWriteBuffer/clEnqueueWriteNobody/g own/libOpenCL.so.1 |
        LC_ALL=C sed s/libOpenCL.so.1/libOpenCL.so.0/ >old.so
    echo '#include <dlfcn.h>
        int opening(int, char **);
        int main(int count, char **names)
        {
            int (*list)() = dlsym(dlopen("./old.so", RTLD_NOW), "clGetPlatformIDs");
            return list(0, 0L, &(int){0}) || opening(count, names);
        }' >both.c
    compile opening.o -c -Dmain=opening
    source=both.c compile both opening.o
    ways=auto as_bare "status 0" ./both own/libOpenCL.so.1
    exits 0 oclap check --no-simulator -- ./both own/libOpenCL.so.1
    contains "$(<err)" "5 commands"
}

test_a_library_path_that_the_program_sets_for_its_children_is_not_its_own() {
    skip_if_sanitized
    mkdir own && cp "$vendor/libmali.so" own/libOpenCL.so.1
    equal "$(oclap run -q -o r python3 -c 'import ctypes, os
os.environ["LD_LIBRARY_PATH"] = "own"
print(hasattr(ctypes.CDLL("libOpenCL.so.1"), "clVendorVersion"))')" False
}

test_a_bundle_that_starts_the_linker_itself_keeps_its_library() {
    skip_if_sanitized
    local linker
    linker=$(readelf -l "$opening" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    mkdir own && cp "$vendor/libmali.so" own/libOpenCL.so.1
    as_bare "Vendor, version 42" "$linker" --library-path own "$opening" libOpenCL.so.1
}

test_a_library_finds_the_functions_of_the_plug_in_that_loaded_it() {
    skip_if_sanitized
    cc -shared -fPIC -xc - -o libasks.so <<<'void *dlsym(void *, const char *);
        int has(void) { return !!dlsym(0, "clGetPlatformIDs"); }'
    cc -shared -xc /dev/null -xnone -o plug.so -Wl,--no-as-needed,-rpath,"$vendor" "$PWD/libasks.so" \
        "$vendor/libmali.so"
    equal "$(oclap run -q -o r python3 -c 'import ctypes; print(ctypes.CDLL("./plug.so").has())')" 1
}

test_oclgrinds_runtime_stands_for_a_vendors_library() {
    local runtime=/usr/lib/oclgrind/liboclgrind-rt.so
    [[ -e $runtime ]] || skip "Oclgrind is missing"
    skip_if_sanitized
    ways=auto as_bare Oclgrind "$opening" $runtime
    mkdir own && ln -s $runtime own/libOpenCL.so
    ways=auto LD_LIBRARY_PATH=own as_bare Oclgrind "$opening" libOpenCL.so
}

test_what_is_preloaded_into_every_process_needs_no_library() {
    equal "$(readelf -dV "$build/lib/oclap/liboclap-dl.so" | grep -E 'NEEDED|GLIBC' || true)" ""
}

run_tests
