"""Writes functions with very many vector compares, as LLVM IR for AVX2."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from toolchain import Cpu

COMPARES_PER_LOOP = 10


class Compare(NamedTuple):
    lanes: int
    element: str
    predicate: str
    constant: int

    @property
    def vector(self) -> str:
        return f"<{self.lanes} x {self.element}>"

    @property
    def mask(self) -> str:
        return f"<{self.lanes} x i1>"


FORMS = list(product([(16, "i16"), (8, "i32"), (4, "i64")], ["ugt", "ne", "ult", "sgt"]))


def alike(_: int) -> Compare:
    return Compare(8, "i32", "ne", 1000)


def different(index: int) -> Compare:
    (lanes, element), predicate = FORMS[index % len(FORMS)]
    return Compare(lanes, element, predicate, 1000 + index)


def load_and_compare(i: int, compare: Compare, base: str) -> Iterator[str]:
    vector = compare.vector
    yield f"  %p{i} = getelementptr {vector}, ptr {base}, i64 {i}"
    yield f"  %x{i} = load {vector}, ptr %p{i}"
    yield f"  %c{i} = icmp {compare.predicate} {vector} %x{i}, splat ({compare.element} {compare.constant})"


def select_and_store(i: int, compare: Compare, mask: str) -> Iterator[str]:
    vector, other = compare.vector, f"splat ({compare.element} 7)"
    order = ", ".join(f"i32 {lane}" for lane in reversed(range(compare.lanes)))
    sources = f"{compare.mask} {mask}, {compare.mask} poison"
    yield f"  %r{i} = shufflevector {sources}, <{compare.lanes} x i32> <{order}>"
    yield f"  %s{i} = select {compare.mask} %r{i}, {vector} %x{i}, {vector} {other}"
    yield f"  store {vector} %s{i}, ptr %p{i}"


def separate(indices: range, compare: Callable[[int], Compare], base: str) -> Iterator[str]:
    for i in indices:
        yield from load_and_compare(i, compare(i), base)
        yield from select_and_store(i, compare(i), f"%c{i}")


def one_block(compare: Callable[[int], Compare], size: int) -> Iterator[str]:
    yield from separate(range(size), compare, "%data")


def many_loops(compare: Callable[[int], Compare], size: int) -> Iterator[str]:
    for first in range(0, size, COMPARES_PER_LOOP):
        yield f"  br label %before{first}"
        yield f"before{first}:"
        yield f"  br label %loop{first}"
        yield f"loop{first}:"
        yield f"  %i{first} = phi i64 [ 0, %before{first} ], [ %next{first}, %loop{first} ]"
        yield f"  %base{first} = getelementptr [{COMPARES_PER_LOOP} x <32 x i8>], ptr %data, i64 %i{first}"
        yield from separate(range(first, first + COMPARES_PER_LOOP), compare, f"%base{first}")
        yield f"  %next{first} = add i64 %i{first}, 1"
        yield f"  %done{first} = icmp eq i64 %next{first}, %n"
        yield f"  br i1 %done{first}, label %after{first}, label %loop{first}"
        yield f"after{first}:"


def one_network(size: int) -> Iterator[str]:
    """Each select reads a mask that joins its own compare to all those before it."""
    joined = "%c0"
    for i in range(size):
        compare = alike(i)._replace(constant=1000 + i)
        yield from load_and_compare(i, compare, "%data")
        if i:
            yield f"  %m{i} = {'and' if i % 2 else 'or'} {compare.mask} {joined}, %c{i}"
            joined = f"%m{i}"
        yield from select_and_store(i, compare, joined)


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    "alike, one block": partial(one_block, alike),
    "different, one block": partial(one_block, different),
    "alike, many loops": partial(many_loops, alike),
    "different, many loops": partial(many_loops, different),
    "one network": one_network,
}


def module(shape: str, size: int) -> str:
    head = [
        'target triple = "x86_64-unknown-linux-gnu"',
        f'define void @big(ptr %data, i64 %n) "target-cpu"="{Cpu.AVX2.value}" {{',
    ]
    return "\n".join([*head, *SHAPES[shape](size), "  ret void", "}", ""])
