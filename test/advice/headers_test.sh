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

# ids COMMAND... prints the id of each row with its launches, the rarest first.
ids() {
    oclap run -q -f -o r -- "$@" >out
    oclap report --json r | jq -r '.commands | sort_by(.count)[] | select(.name == "put") |
        "\(.program):\(.count)"' | xargs
}

test_a_program_is_known_by_its_headers_in_every_process_and_run() {
    local app=$build/test/advice/headers_app one two
    for way in build link embedded; do
        read -r one two <<<"$(ids "$app" $way 1 2 2)"
        # shellcheck disable=SC2016
        equal "$(ids sh -c '"$0" $1 1 && "$0" $1 2 2 1 2' "$app" $way)" "${one%:1}:2 ${two%:2}:3"
    done
}

test_diff_matches_programs_by_their_headers() {
    local app=$build/test/advice/headers_app
    oclap run -q -o before -- "$app" build 1 2 2 >out
    oclap run -q -o after -- "$app" build 2 2 1 >out
    equal "$(oclap diff --json before after |
        jq -c '[.commands[] | select(.name == "put") | [.before_count, .after_count]] | sort')" \
        "[[1,1],[2,2]]"
}

test_an_explanation_has_the_id_of_its_version() {
    local app=$build/test/advice/headers_app one two
    mkdir later && echo '#error' >later/old.h # which the source names in a comment
    oclap capture -q -o captures -- "$app" build 2 >out
    oclap explain --json --count captures/put >put.json || true # it may have no simulator
    read -r one two <<<"$(ids "$app" build 1 2 2)"
    equal "$(jq -r .program put.json):2" "$two"
    exits 0 oclap report --html page --explanations put.json r
    contains "$(<page)" '"kernel":"put"'
}

test_tune_shares_a_kernels_time_among_the_versions_of_its_headers() {
    exits 0 oclap tune --seconds 0.1 -o tuned -- "$build/test/advice/headers_app" build 1 2
    equal "$(awk '/^put/ { sum += $2; n++ } END { printf "%d %.0f", n, sum }' out)" "2 100"
}

run_tests
