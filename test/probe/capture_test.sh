#!/usr/bin/env bash
# oclap capture: what it takes, what it names, and what it says.
# shellcheck source=test/probe/common.sh
source "$(dirname "$0")/common.sh"

test_every_kind_of_value_is_captured_privately() {
    captures values
    equal "$(of got/values '[.arguments[].kind]')" \
        '["buffer","value","value","value","local","null","buffer"]'
    equal "$(of got/values '[.arguments[1].bytes, .launch.offset, .launch.local]')" '["f9",[16],[8]]'
    # 16 + -7 + 30 + 5 + 1 + 5
    equal "$(word got/values before 16) $(word got/values after 16)" "16 50"
    equal "$(find got -perm /077)" ""
    contains "$(<err)" "1 capture, "
    replays got/values
}

test_sub_buffers_keep_their_overlap() {
    captures overlap
    equal "$(of got/twice '[.arguments[] | [.memory, .offset, .size]]')" "[[0,1024,1024],[0,0,3072]]"
    equal "$(word got/twice before 0) $(word got/twice after 256)" "256 770"
}

test_a_launch_behind_a_user_event_is_taken_before_what_follows_it() {
    captures gate
    equal "$(word got/bump before 7) $(word got/bump after 7)" "7 9"
}

test_a_launch_that_never_runs_is_named() {
    exits 125 oclap capture -o got -- "$app" shut-gate
    contains "$(<err)" "bump was not captured: the program ended before it had run"
    [[ ! -e got ]]
}

test_the_typical_launch_is_neither_the_warm_up_nor_the_last() {
    captures loop
    equal "$(ls -A got) $(of got/bump .launch.global)" "bump [64]"
}

test_launches_are_chosen_by_number() {
    exits 0 oclap capture -o got --launch '3, 12,99' --kernel 'bu*' --kernel nothing -- "$app" loop
    equal "$(of got/bump '.arguments[1].bytes') $(of got/bump@12 .launch.global)" '"03000000" [8]'
    equal "$(word got/bump before 0)" 3
    contains "$(<err)" "launch 99 of bump was not captured"
    contains "$(<err)" "no kernel matches 'nothing'; the program launched bump"
}

test_the_shim_takes_it_too_and_the_recorder_sees_only_the_program() {
    local way
    for way in layer shim; do
        OCLAP_ATTACH=$way oclap run -q -o $way.oclap -- oclap capture -qo $way -- "$app" clone
        equal "$(of $way/bump '.arguments[1].bytes')" '"09000000"'
        equal "$(oclap report --json $way.oclap | jq '[.commands[].count] | add')" 2
    done
}

test_a_plain_run_does_not_load_the_probe() {
    use_fake
    LD_DEBUG=files oclap run -q -- "$app" 2>log
    grep -q liboclap-layer log
    equal "$(grep -c liboclap-probe log)" 0
}

test_il_is_kept_where_there_is_no_source() {
    use_fake
    exits 0 oclap capture -o got -- "$app" intermediate
    equal "$(of got/bump .program.source)" null
    grep -qa -e '-= by' "got/bump/$(jq -r .program.il got/bump/capture.json)"
}

test_the_size_limit_holds() {
    exits 125 oclap capture -o got --max-size 4095 -- "$app" clone
    contains "$(<err)" "its memory takes 4.00 KiB"
}

test_only_captures_are_replaced_and_only_with_force() {
    mkdir -p got/twice && echo mine >got/twice/notes
    captures clone overlap
    equal "$(cd got && echo *)" "bump twice twice-2"
    exits 125 oclap capture -o got -- "$app" loop
    contains "$(<err)" --force
    exits 0 oclap capture -fo got -- "$app" loop
    equal "$(of got/bump .launch.global) $(<got/twice/notes)" "[64] mine"
}

test_force_leaves_the_users_files_in_a_capture() {
    captures clone
    local old
    old=$(jq -r '.memory[0].before' got/bump/capture.json)
    mkdir got/bump/tries
    echo mine | tee got/bump/{faster.cl,my-source.cl,bump,memory/dump.bin,tries/1.cl} >/dev/null
    echo '{}' | tee got/bump/macros.json >got/bump/counts.json
    exits 0 oclap capture -fo got -- "$app" loop
    equal "$(cat got/bump/{faster.cl,my-source.cl,bump,memory/dump.bin,tries/1.cl} | xargs)" \
        "mine mine mine mine mine"
    [[ ! -e got/bump/$old && ! -e got/bump/counts.json && ! -e got/bump/macros.json ]] ||
        fail "the old capture's files stay"
    equal "$(of got/bump .launch.global)" "[64]"
    replays got/bump

    mv got/bump/memory elsewhere && ln -s "$PWD/elsewhere" got/bump/memory
    exits 0 oclap capture -fo got -- "$app" clone
    contains "$(<err)" "got/bump.kept-"
    equal "$(cat got/bump.kept-*/memory/dump.bin got/bump/faster.cl | xargs)" "mine mine"
    replays got/bump
}

test_mistakes_are_refused_before_the_program_runs() {
    local option
    for option in --launch={0,-1,x,1\,,1.5,} --kernel={,'a b',a@} --output={,no/such}; do
        exits 125 oclap capture "$option" -- touch ran
        equal "$(wc -l <err) $(ls)" "1 err
out"
    done
    exits 7 oclap capture -- sh -c 'exit 7'
    contains "$(<err)" "no OpenCL call was seen"
}

run_tests
