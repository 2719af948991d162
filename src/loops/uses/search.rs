//! `if (a[i] == k) break`: skips ahead to the first element that would leave the loop.
//!
//! The source may stop long before its bound, and memory past that point may be unmapped. So the
//! search goes in rounds. Each begins with one element, tested as the source would test it. If that
//! does not leave, the source has read it in every array, and the rest of those pages is safe.
//!
//! ```text
//! scalar:  test element i; end = min(bound, the end of each array's page)
//! narrow:  test the next few elements; a hit gives its index
//! wide:    from an aligned address, test several registers at a time until one has a hit
//! narrow:  go on a few elements at a time, stepping back so as not to pass `end`
//! ```
//!
//! The first elements are all tested one by one. An index that comes out of a vector takes some
//! twenty cycles, in which a predicted scalar loop gets as far.

use crate::llvm::Value;
use crate::loops::expr::{Access, Expr};
use crate::loops::flow::{Label, Taken};
use crate::loops::widen::{Shape, Step, Widener};
use crate::policy::{NEAR_ELEMENTS, NEAR_UNROLL};
use crate::probe::granule;
use crate::region::{Binary, Order, Type};

pub const RULE: &str = "loops-search";

pub struct Search {
    /// The conditions for leaving, in the order of the source, and whether any of them holds.
    pub exits: Vec<Expr>,
    pub mask: Expr,
}

impl Search {
    /// Goes to `found` with the position of a hit, or else goes on building with `total` done.
    pub fn build<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        [wide, narrow]: [Shape; 2],
        total: Value<'ir>,
        found: &Label<'ir>,
    ) {
        let flow = &widener.flow;
        let zero = widener.position(0);
        let [round, round_end, rest] =
            ["search.round", "search.next", "search.rest"].map(|name| flow.label(name, &[zero]));
        let hit = flow.label("search.hit", &[zero, flow.splat(Type::int(narrow.elements()), 0)]);
        let test = |position, taken| {
            let step = widener.step(position, narrow);
            let bits = step.native_bitmask(&self.masks(&step));
            flow.goto_if(flow.is_constant(bits, Order::Ne, 0), taken, &hit, &[position, bits]);
            flow.with(Binary::Add, position, narrow.elements())
        };
        let mut state = vec![zero];
        flow.repeat("search.near", Taken::OFTEN, &mut state, |state| {
            for _ in 0..NEAR_UNROLL {
                self.test_one(&widener.step(state[0], Shape::SCALAR), found);
                state[0] = flow.with(Binary::Add, state[0], 1);
            }
            flow.is_constant(state[0], Order::Lt, NEAR_ELEMENTS - NEAR_UNROLL)
        });
        flow.goto(&round, &[widener.position(NEAR_ELEMENTS - NEAR_UNROLL)]);

        let position = flow.enter(&round)[0];
        let first = widener.step(position, Shape::SCALAR);
        self.test_one(&first, found);
        let next = flow.with(Binary::Add, position, 1);
        let loads = widener.code.exprs.loads(&[self.mask]);
        let granule = granule(flow.current_block().function()).expect("it has been checked");
        let room = loads.iter().fold(flow.binary(Binary::Sub, total, next), |room, &load| {
            flow.binary(Binary::UMin, room, elements_after(&first, load, granule))
        });
        let end = flow.binary(Binary::Add, next, room);
        let cramped = flow.label("search.cramped", &[]);
        flow.goto_if(
            flow.is_constant(room, Order::Lt, narrow.elements()),
            Taken::SELDOM,
            &cramped,
            &[],
        );
        let mut state = vec![test(next, Taken::SELDOM)];
        if (narrow.elements() + 1..granule as u32).contains(&wide.elements()) {
            self.wide_loop(widener, wide, end, &mut state, &rest);
        }
        flow.goto(&rest, &state);

        flow.enter(&cramped);
        flow.goto_if(
            flow.is_constant(end, Order::Lt, narrow.elements()),
            Taken::SELDOM,
            &round_end,
            &[next],
        );
        flow.goto(&rest, &[next]);

        let mut state = flow.enter(&rest);
        let last = flow.with(Binary::Sub, end, narrow.elements());
        flow.repeat("search.narrow", Taken::OFTEN, &mut state, |state| {
            state[0] = test(flow.binary(Binary::UMin, state[0], last), Taken::SELDOM);
            flow.is(state[0], Order::Ne, end)
        });
        flow.goto(&round_end, &[end]);

        let args = flow.enter(&hit);
        let before = flow.count_zeros(args[1], widener.backwards != widener.big_endian);
        flow.goto(
            found,
            &[flow.binary(Binary::Add, args[0], flow.resize(before, widener.index.bits()))],
        );

        let position = flow.enter(&round_end)[0];
        flow.goto_if(flow.is(position, Order::Ne, total), Taken::SELDOM, &round, &[position]);
    }

    /// Tests one element as the source does, with no load that an earlier exit would have spared.
    pub fn test_one<'ir>(&self, step: &Step<'_, 'ir>, found: &Label<'ir>) {
        for &exit in &self.exits {
            step.widener.flow.goto_if(step.value(exit, 0), Taken::SELDOM, found, &[step.position]);
        }
    }

    fn wide_loop<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        end: Value<'ir>,
        state: &mut Vec<Value<'ir>>,
        rest: &Label<'ir>,
    ) {
        let flow = &widener.flow;
        let left = flow.binary(Binary::Sub, end, state[0]);
        flow.goto_if(
            flow.is_constant(left, Order::Lt, shape.elements()),
            Taken::OFTEN,
            rest,
            state,
        );
        // Loads that straddle cache lines would halve the speed, so step back to a register's edge.
        let load @ (_, bytes) = widener.code.exprs.loads(&[self.mask])[0];
        let after = elements_after(
            &widener.step(state[0], Shape::SCALAR),
            load,
            bytes * i64::from(shape.lanes),
        );
        state[0] =
            flow.with(Binary::Sub, flow.binary(Binary::Add, state[0], after), shape.lanes - 1);
        let last = flow.with(Binary::Sub, end, shape.elements());
        flow.repeat(
            "search.wide",
            widener.length.repeats(shape.elements(), Taken::MOSTLY),
            state,
            |state| {
                flow.goto_if(self.any(&widener.step(state[0], shape)), Taken::SELDOM, rest, state);
                state[0] = flow.add_nuw(state[0], widener.position(shape.elements()));
                flow.is(state[0], Order::Le, last)
            },
        );
    }

    /// Whether any element of `step` would leave.
    pub fn any<'ir>(&self, step: &Step<'_, 'ir>) -> Value<'ir> {
        let flow = &step.widener.flow;
        let all = flow.tree(&self.masks(step), |a, b| flow.binary(Binary::Or, a, b));
        flow.is_constant(step.native_bitmask(&[all]), Order::Ne, 0)
    }

    /// Lanes past a hit may be poison, which must not spread to the whole bitmask.
    fn masks<'ir>(&self, step: &Step<'_, 'ir>) -> Vec<Value<'ir>> {
        step.values(self.mask).into_iter().map(|mask| step.widener.flow.freeze(mask)).collect()
    }
}

/// How many more elements a load can visit after that of `step`, before it leaves the aligned block
/// of `block` bytes that it has reached.
fn elements_after<'ir>(
    step: &Step<'_, 'ir>,
    (access, bytes): (Access, i64),
    block: i64,
) -> Value<'ir> {
    let Widener { flow, index, backwards, .. } = step.widener;
    let address = flow.by_name("ptrtoint", &[step.address(access, bytes, 0)], *index);
    let to_edge = match backwards {
        true => address,
        false => flow.binary(Binary::Sub, step.widener.position(-bytes), address),
    };
    flow.with(Binary::LShr, flow.with(Binary::And, to_edge, block - 1), bytes.trailing_zeros())
}
