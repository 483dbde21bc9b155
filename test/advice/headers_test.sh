#!/bin/bash
# A source that is built again after a change in a header is another program.
# shellcheck source=test/tap.sh
. "$(dirname "$0")/../tap.sh"

# The program leaves its objects to the end of the process.
export LSAN_OPTIONS=${LSAN_OPTIONS-}:detect_leaks=0

# builds WAY VALUE... prints the launches of each row, and how many builds are said to repeat.
builds() {
    oclap run -q -f -o r -- "$build/test/advice/headers_app" "$@" >out
    equal "$(xargs <out)" "${*:2}"
    oclap report --json r | jq -c '[([.commands[] | select(.name == "put").count] | sort),
        ([.findings[] | select(.id == "repeated-build").evidence.repeats] | add // 0)]'
}

test_a_rewritten_header_makes_another_program() {
    for way in build link embedded; do
        equal "$way $(builds $way 1 2 3)" "$way [[1,1,1],0]"
    done
}

test_a_header_with_an_earlier_content_makes_a_repeat() {
    equal "$(builds build 1 2 1 1)" "[[1,3],2]"
    equal "$(builds link 1 2 1 1)" "[[1,3],4]"
    equal "$(builds embedded 1 2 1 1)" "[[1,3],4]"
}

test_a_header_that_a_macro_names_is_no_ground_for_a_finding() {
    equal "$(builds computed 1 2 3 | jq '.[1]')" 0
    equal "$(CPATH=/x builds build 1 1 1)" "[[3],0]"
}

# explained RECORDING prints how many explanations its page has.
explained() {
    exits 0 oclap report --html page --explanations kernels.json "$1"
    grep -o '"kernel":"put"' page | wc -l
}

test_an_explanation_is_left_out_where_it_could_be_of_either_version() {
    local app=$build/test/advice/headers_app
    oclap capture -q -o captures -- "$app" build 2 >out
    oclap explain --json --count captures >kernels.json || true # it may have no simulator
    oclap run -q -o one -- "$app" build 2 2 >out
    equal "$(explained one)" 1
    oclap run -q -o two -- "$app" build 1 2 >out
    equal "$(explained two)" 0
    contains "$(<err)" 'put is left out'
}

test_tune_shares_a_kernels_time_among_the_versions_of_its_headers() {
    exits 0 oclap tune --seconds 0.1 -o tuned -- "$build/test/advice/headers_app" build 1 2
    equal "$(awk '/^put/ { sum += $2; n++ } END { printf "%d %.0f", n, sum }' out)" "2 100"
}

run_tests
