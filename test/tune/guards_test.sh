#!/usr/bin/env bash
# A random form of a random kernel changes no result, and is used exactly where its guard holds.
# shellcheck source=test/tune/common.sh
. "$(dirname "$0")/common.sh"

test_a_form_changes_nothing_and_is_built_once() {
    guards_hold 1 hostile
    contains "$(cat err)" "1 built in"
    exits 0 oclap run --with tuned -o r.oclap -- "$apps/guards_app" 1 usual
    contains "$(cat err)" "3 of 3 launches used a tuned form; nothing was built"
    equal "$(oclap report --json r.oclap | jq -c '[.commands[] | select(.kind == "kernel") | .name]')" \
        '["mixer"]'

    for variable in POCL_EXTRA_BUILD_FLAGS IGC_ExtraOCLOptions; do
        exits 0 env $variable=-w oclap run --with tuned --no-record -- "$apps/guards_app" 1 usual
        contains "$(cat err)" "3 times: another source, include or build option"
    done

    truncate -s -9 "$XDG_CACHE_HOME"/oclap/tuned/*
    exits 0 oclap run --with tuned --no-record -- "$apps/guards_app" 1 usual
    contains "$(cat err)" "3 of 3 launches used a tuned form; 1 built"
    equal "$(head -n 3 out)" "$(head -n 3 plain)"
}

# The stored folder is for the fake driver.
test_a_folder_of_version_1_serves_its_own_device_alone() {
    local command=("$apps/kernel_app" "$root/test/tune/folders/scale.cl" -DUNUSED=1 64 16 3 scale)
    cp -r "$root/test/tune/folders/1" tuned
    chmod -R go-w tuned
    use_fake
    exits 0 oclap run --with tuned --no-record -- "${command[@]}"
    contains "$(cat err)" "2 of 2 launches used a tuned form"
    equal "$(ls)" "$(printf '%s\n' err out tuned)"
    FAKE_LIKE=intel-cpu exits 0 oclap run --with tuned --no-record -- "${command[@]}"
    contains "$(cat err)" "2 of 2 launches used a tuned form"
    FAKE_NAME=Another exits 0 oclap run --with tuned --no-record -- "${command[@]}"
    contains "$(cat err)" "scale ran as it is 2 times: another device or driver"

    # A binary passes for its source only if it was fetched under --with.
    BINARY_FILE=unseen "${command[@]}" >/dev/null
    BINARY_FILE=unseen exits 0 oclap run --with tuned --no-record -- "${command[@]}"
    contains "$(cat err)" "0 of 2 launches"
    for _ in built loaded; do
        BINARY_FILE=seen exits 0 oclap run --with tuned --no-record -- "${command[@]}"
        contains "$(cat err)" "2 of 2 launches"
    done
    [[ -s seen ]]
}

test_kernels_of_one_name_are_each_looked_at() {
    use_fake
    # shellcheck disable=SC2016
    exits 0 oclap tune -o tuned -- sh -c '"$0" "$1" -DA 64 16 3 scale scale scale; "$0" "$1" -DB 64 16 3 scale' \
        "$apps/kernel_app" "$root/test/tune/folders/scale.cl"
    equal "$(awk '/^scale/ { printf "%s %s ", $1, $2 }' out)" "scale 75.0% scale-2 25.0% "
}

test_a_bad_folder_stops_the_run() {
    cp -r "$root/test/tune/folders/1" tuned
    chmod g+w tuned
    exits 125 oclap run --with tuned -- touch ran
    contains "$(cat err)" "others can write to it"
    exits 125 oclap run --with nowhere -- touch ran
    exits 125 oclap run --no-record -- touch ran
    [[ ! -e ran ]]
}

test_tune_refuses_before_it_runs_anything() {
    mkdir mine tuned
    touch mine/notes tuned/tuned.txt
    exits 2 oclap tune -f -o mine -- touch ran
    contains "$(cat err)" "mine has other files in it"
    exits 2 oclap tune -o tuned -- touch ran
    contains "$(cat err)" "add --force"
    exits 2 oclap tune --seconds 0 -- touch ran
    exits 2 oclap tune --tolerance 2 -- touch ran
    [[ ! -e ran ]]
    TMPDIR=$PWD/mine exits 2 oclap tune -- sh -c 'echo no input >&2; exit 7'
    contains "$(cat err)" "launched no kernel, and exited with 7"
    contains "$(cat err)" "no input"
    equal "$(ls mine)" notes
}

run_tests
