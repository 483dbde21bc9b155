#!/usr/bin/env python3
"""The simulator's check: each planted fault is found at its marked line, and its twin is clean."""
from captures import (Buffer, floats, image, ints, local, marked_line, need_simulator, run_tests,
                      simulate)

TESTS = {}
N = 256


def ramp(count=N):
    return floats(range(1, count + 1))


def source_of(parameters, body):
    return (f"kernel void k({parameters})\n{{\n"
            f"int i = get_global_id(0), l = get_local_id(0);\n{body}\n}}\n")


def fault(name, wanted, parameters, body, arguments, size=[N], group=[64], says="", fixed=None):
    """The twin is built with FIXED as 1, and has the arguments `fixed` if those are given."""
    def test():
        need_simulator()
        source = source_of(parameters, body)
        errors = simulate("check", source, size, group, arguments, options="-DFIXED=0")["errors"]
        assert {error["id"] for error in errors} == {wanted}, errors
        assert any(error["line"] == marked_line(source) and says in error["message"]
                   for error in errors), errors
        twin = simulate("check", source, size, group, fixed or arguments, options="-D FIXED=1")
        assert twin["errors"] == [] and twin["skipped"] is None, twin
    TESTS[name] = test


def right(name, parameters, body, arguments, size=[N], group=[64], before=""):
    def test():
        need_simulator()
        result = simulate("check", before + source_of(parameters, body), size, group, arguments)
        assert result["errors"] == [] and result["complete"], result
    TESTS[name] = test


A, AB = "global float *a", "global float *a, global float *b"
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"

fault("write_one_past_the_end", "out-of-bounds", A, "if (!FIXED || i < 255)\na[i] = 1; //!",
      [Buffer(255)], says="Work-item 255 writes a[255], past the end of argument 0 (a)")
fault("update_one_past_the_end", "out-of-bounds", A, "if (!FIXED || i < 255)\na[i] *= 2; //!",
      [ramp(255)], says="writes a[255]")
fault("copy_that_is_not_awaited", "uninitialized", AB,
      "local float t[64];\nevent_t e = async_work_group_copy(t, a + i - l, 64, 0);\n"
      "if (FIXED) wait_group_events(1, &e);\nb[i] = t[l]; //!", [ramp(), ramp()],
      says="wait_group_events")
fault("read_before_the_start", "out-of-bounds", AB, "b[i] = a[FIXED ? i : i - 1]; //!",
      [ramp(), ramp()], says="a[-1], before the start")
fault("guard_in_the_middle_of_a_large_launch", "out-of-bounds", A + ", int n",
      "if (i + FIXED <= n)\na[i] = 1; //!", [Buffer(64 * 777), 64 * 777], size=[1 << 24])
whole = ramp(2 * N)
fault("past_a_sub_buffer", "out-of-bounds", A, "a[i + !FIXED] = 0; //!", [whole.part(0, 4 * N)])
fault("last_turn_of_a_long_loop", "out-of-bounds", AB + ", int n",
      "float s = 0;\nfor (int j = 0; j + FIXED <= n; j++)\ns += a[j]; //!\nb[i] = s;",
      [Buffer(1 << 20), ramp(), 1 << 20])
fault("past_local_memory", "out-of-bounds", A + ", local float *t",
      f"t[l] = a[i]; //!\n{BARRIER}\na[i] = t[0];", [ramp(), local(252)],
      fixed=[ramp(), local(256)])
fault("past_a_private_array", "out-of-bounds", A,
      "float p[4] = {1, 2, 3, 4};\na[i] = p[i % (5 - FIXED)]; //!", [ramp()],
      says="private array p")
fault("pixel_past_a_row", "out-of-bounds", "write_only image2d_t to",
      "if (i < 61 - FIXED)\nwrite_imagef(to, (int2)(i, 0), 1.0f); //!", [image(60, 4)])
fault("null_pointer", "out-of-bounds", A, "if (!FIXED || a)\na[i] = 0; //!", [{"kind": "null"}])
fault("missing_barrier", "race", A,
      f"local float t[64];\nt[l] = a[i];\nif (FIXED) {BARRIER}\na[i] = t[63 - l]; //!", [ramp()],
      says="Put barrier(CLK_LOCAL_MEM_FENCE)")


def missing_barrier_is_told_once():
    need_simulator()
    body = "local float t[64];\nt[l] = a[i];\na[i] = t[l / 2];\na[i] += t[l / 3];"
    errors = simulate("check", source_of(A, body), [N], [64], [ramp()])["errors"]
    assert [(error["id"], error["line"]) for error in errors] == [("race", 6)], errors


TESTS["missing_barrier_is_told_once"] = missing_barrier_is_told_once
fault("missing_second_barrier", "race", A,
      "local float step;\nfor (int turn = 1; turn < 5; turn++) {\nif (l == 0) step = turn;\n"
      f"{BARRIER}\na[i] += step; //!\nif (FIXED) {BARRIER}\n}}", [ramp()])
fault("wrong_fence", "race", A,
      "local float t[64];\nt[l] = a[i];\n"
      "barrier(FIXED ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);\n"
      "a[i] = t[l ^ 1]; //!", [ramp()], says="needs CLK_LOCAL_MEM_FENCE")
fault("stencil_in_place", "race", AB, "(FIXED ? b : a)[i] =\na[(i + 1) % 256] * 2; //!",
      [ramp(), ramp()])
fault("sum_across_groups", "race", "global int *a",
      "if (l) return;\nif (FIXED) atomic_add(a, 2); else\na[0] += 2; //!", [ints([0])],
      says="different groups")
fault("return_before_a_barrier", "barrier-divergence", A,
      f"if (!FIXED && i >= 250) return;\n{BARRIER} //!\nif (i < 250) a[i] = 0;", [Buffer(250)])
fault("unwritten_buffer", "uninitialized", AB, "b[i] = 2 * a[i]; //!",
      [Buffer(N, unwritten=[[4 * N - 4, 4]]), ramp()], says="a[255]", fixed=[ramp(), ramp()])
fault("sum_into_unwritten_buffer", "uninitialized", A, "if (FIXED) a[i] = 0;\na[i] += 1; //!",
      [Buffer(N, unwritten=True)])
fault("local_histogram_not_cleared", "uninitialized", "global int *a",
      f"local int h[64];\nif (FIXED) h[l] = 0;\n{BARRIER}\natomic_inc(&h[i % 7]); //!",
      [ints([0])])
fault("local_flags_not_cleared", "uninitialized", "global int *a",
      "local int f[64];\nif (FIXED) f[l] = 0;\na[i] = f[l] | 4; //!", [ints([0] * N)])
fault("variable_without_a_value", "uninitialized", AB,
      "float s;\nif (FIXED) s = 0;\nfor (int j = 0; j < 4; j++) s += a[j];\nb[i] = s; //!",
      [ramp(), ramp()], says="variable s")
fault("write_to_read_only_memory", "read-only", A, "a[i] = 0; //!",
      [Buffer(N, access="read_only")], fixed=[ramp()])
fault("read_of_write_only_memory", "write-only", A, "a[i] = FIXED ? 0 : a[i] + 1; //!",
      [Buffer(N, access="write_only")])
fault("misaligned_vector", "misaligned", AB,
      "b[i] = length(FIXED ? vload4(0, a + 1) : *(global float4 *)(a + 1)); //!", [ramp(), ramp()])

right("padding_is_copied", AB, "b[i] = a[i];", [Buffer(N, unwritten=[[400, 24]]), ramp()])
right("struct_with_holes", "global S *a", "S s;\ns.c = 1;\ns.d = i;\na[i] = s;", [Buffer(4 * N)],
      before="typedef struct { char c; long d; } S;\n")
right("edge_is_loaded_and_dropped", AB, "float x = a[i] * 2;\nif (i < 200) b[i] = x;",
      [Buffer(N, unwritten=[[800, 224]]), ramp()])
right("word_is_set_bit_by_bit", "global uint *a",
      "for (int b = 0; b < 32; b++) a[i] = a[i] & ~(1u << b) | (i >> b & 1) << b;\n"
      "if (a[i] > 9) a[i] = 9;", [Buffer(N, unwritten=True)])
right("all_set_one_flag", "global int *a", "a[0] = 1;", [ints([0], unwritten=True)])
right("items_claim_cells", "global int *a", "if (a[i / 3] == 0) a[i / 3] = 2;", [ints([0] * N)])
right("local_fence_between_global_accesses", AB, f"a[i] = -i;\n{BARRIER}\nb[i] = a[i ^ 1];",
      [ramp(), ramp()])
right("items_share_a_vector", "global float2 *a",
      "if (i & 1) a[i / 2].x = -i; else a[i / 2].y = a[i / 2].y * 3;", [ramp()])
right("float_atomic_by_exchange", "volatile global int *a",
      "int old;\ndo old = *a; while (atomic_cmpxchg(a, old, old + 3) != old);", [ints([0])])
right("last_group_adds_up", A + ", global int *n",
      "if (l) return;\na[get_group_id(0)] = -i;\nmem_fence(CLK_GLOBAL_MEM_FENCE);\n"
      "if (atomic_inc(n) == 3) a[4] = a[0] + a[1] + a[2] + a[3];", [ramp(), ints([0])])
right("asynchronous_copy", AB,
      "local float t[64];\nevent_t e = async_work_group_copy(t, a + i - l, 64, 0);\n"
      "wait_group_events(1, &e);\nb[i] = t[63 - l] + 1;", [ramp(), ramp()])
right("vectors_of_three", "global float3 *a",
      "float3 v;\nv.x = 1;\nv.yz = i;\na[i] = v * 2 + a[i];", [Buffer(4 * N)])


def says_what_it_cannot_run():
    need_simulator()
    result = simulate("check", source_of(A, "a[i] = sub_group_reduce_add(1.0f);"), [N], [64],
                      [ramp()])
    assert "sub_group_reduce_add" in result["skipped"], result


def lines_ignore_directives_and_follow_calls():
    need_simulator()
    source = "#line 70 \"x.cl\"\r\nvoid put(global float *p) {\r\n*p = 0; //!\r\n}\r\n"
    result = simulate("check", source + source_of(A, "put(a + i);"), [N], [64], [ramp()],
                      offset=[1])
    assert [(e["line"], e["argument"], e["count"]) for e in result["errors"]] == [(3, 0, 1)], result


run_tests(TESTS | {test.__name__: test for test in (says_what_it_cannot_run,
                                                    lines_ignore_directives_and_follow_calls)})
