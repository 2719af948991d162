"""The installed polarity-report."""

import re

import pytest
from support import FLAGS, needs_avx2, run

RANK = '"$POLARITY/polarity-report"'
RAN = "polarity: ran, version 0.2.0 for LLVM 22\n"


@pytest.fixture
def rank(prefix, tmp_path):
    def rank(*reports):
        paths = [tmp_path / f"report={number} of some" for number in range(len(reports))]
        for path, report in zip(paths, reports, strict=True):
            path.write_text(report)
        output = run(f'{RANK} "$@"', tmp_path, *(path.name for path in paths))
        return [line.strip() for line in output.splitlines()]

    return rank


def test_changes_are_ranked_merged_and_totalled(rank):
    find = "my dir/v.h:7: int* ns::find<int>(int*): {} cycles per element (loops-count) [_Z1f]"
    first = f"""{RAN}\
polarity: 2.00x a.c:3: f: 4 -> 2 cycles per iteration (invert)
polarity: 20.00x {find.format("2 -> 0.10")}
a.c:1: warning: something else
polarity: 4.00x a.c:9: f: 2 -> 0.50 cycles per element (loops-count)
"""
    assert rank(first, f"{RAN}polarity: 16.00x {find.format('2 -> 0.12')}\n") == [
        f"16.00x {find.format('2 -> 0.12')} (2 copies)",
        "4.00x a.c:9: f: 2 -> 0.50 cycles per element (loops-count)",
        "2.00x a.c:3: f: 4 -> 2 cycles per iteration (invert)",
        "total: 3 changes in 2 functions, 0 loops missed; the plugin ran in 2 processes",
    ]


def test_without_lines_only_equal_changes_are_merged(rank):
    report = f"""{RAN}\
polarity: 2.00x a.cpp: g(): 4 -> 2 instructions (invert) [_Z1gv]
polarity: 2.00x b.cpp: g(): 4 -> 2 instructions (invert) [_Z1gv]
polarity: 1.50x b.cpp: g(): 6 -> 4 instructions (invert) [_Z1gv]
polarity: 1.00x b.cpp: h: forced (invert)
"""
    assert rank(report)[:-1] == [
        "2.00x a.cpp: g(): 4 -> 2 instructions (invert) [_Z1gv] (2 copies)",
        "1.50x b.cpp: g(): 6 -> 4 instructions (invert) [_Z1gv]",
        "1.00x b.cpp: h: forced (invert)",
    ]


SEARCH = "z.c:1: z: 2 -> 0.10 cycles per element, if hits are far apart (loops-search)"
COUNT = "z.c:2: z: 2 -> 1 cycles per element (loops-count)"
CALL = (
    "a.c:3: a: loop left to LLVM, as every iteration calls a function that is not inlined: f(int)"
)


def test_a_gain_that_depends_on_the_data_is_not_ranked_by_its_best_case(rank):
    report = f"polarity: missed {CALL}\npolarity: varies {SEARCH}\npolarity: 2.00x {COUNT}\n"
    assert rank(RAN + report) == [
        f"2.00x {COUNT}",
        f"varies {SEARCH}",
        f"missed {CALL}",
        "total: 2 changes in 1 function, 1 loop missed; the plugin ran in 1 process",
    ]


def test_a_loop_that_the_link_takes_is_not_missed(rank):
    waits = "z.c:1: z: loop left to LLVM, as a search is vectorised at the link"
    report = f"polarity: missed {waits}\npolarity: varies {SEARCH}\n"
    assert rank(report)[:-1] == [f"varies {SEARCH}"]


@needs_avx2
def test_a_profile_ranks_taken_and_missed_loops_by_hotness(prefix, project):
    (project / "hot.c").write_text("""
        char text[1000] = {[0 ... 998] = 'a'};
        __attribute__((noinline)) long find(const char *p) {
          long i = 0;
          while (p[i] > ' ') i++;
          return i;
        }
        __attribute__((noinline)) unsigned hash(const char *p) {
          unsigned hash = 0;
          while (*p) hash = hash * 31 + *p++;
          return hash;
        }""")
    text = run(f"clang {FLAGS} -gline-tables-only -S -emit-llvm hot.c -o -", project)
    load = '--load-pass-plugin="$POLARITY/libpolarity.so" -disable-output'
    for counts, first in [((900, 5000), "missed"), ((5000, 900), "varies")]:
        profiled = text
        for name, count in zip(["find", "hash"], counts, strict=True):
            entry = f'!prof !{{!"function_entry_count", i64 {count}}}'
            profiled = re.sub(
                rf"^(define .*@{name}\(.*) {{$", rf"\1 {entry} {{", profiled, flags=re.MULTILINE
            )
        (project / "hot.ll").write_text(profiled)
        command = f"opt {load} -passes='polarity-loops<report>' hot.ll 2>&1 | {RANK}"
        lines = run(command, project).splitlines()
        assert lines[0].split()[0] == first and lines[0].endswith(" runs}"), lines
    assert "hot.c:10: hash: loop left to LLVM, as it computes a running value" in lines[1]


def test_a_build_without_changes_still_shows_that_the_plugin_ran(rank):
    assert rank(RAN) == [
        "total: 0 changes in 0 functions, 0 loops missed; the plugin ran in 1 process"
    ]


def test_a_missing_or_empty_report_is_an_error(prefix, tmp_path):
    assert "no sign that the plugin ran" in run(RANK, tmp_path, succeeds=False)
    output = run(f"{RANK} absent", tmp_path, succeeds=False)
    assert "absent" in output and "total" not in output


@needs_avx2
def test_a_template_in_two_files_is_one_change(prefix, project):
    (project / "shared.hpp").write_text("""
        namespace ns {
        template <class T> [[gnu::noinline]] long zeros(const T *p, long n) {
          long count = 0;
          for (long i = 0; i < n; i++) count += p[i] == 0;
          return count;
        }
        }""")
    for name in "ab":
        source = f"long {name}(char *p, long n) {{ return ns::zeros(p, n); }}"
        (project / f"{name}.cpp").write_text(f'#include "shared.hpp"\n{source}')
    compile = f'clang++ --config="$POLARITY/polarity.cfg" {FLAGS} -g -c a.cpp b.cpp'
    best = run(f"POLARITY_OPTIONS=report {compile} 2>&1 | {RANK}", project).splitlines()[0]
    assert "shared.hpp:5: long ns::zeros<char>(char const*, long): " in best
    assert "(loops-count) [_ZN2ns5zeros" in best and best.endswith("(2 copies)")
