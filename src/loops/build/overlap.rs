//! Tests at run time whether a sweep's store could change what it loads, so that order matters.

use super::prefix::Prefix;
use super::widen::Widener;
use crate::llvm::Value;
use crate::loops::analyse::body::Body;
use crate::loops::expr::{Access, Expr, Op};
use crate::region::{Binary, Order};

/// The loads that alias analysis cannot tell apart from a store.
pub struct Overlap {
    store: Access,
    /// Each with whether it moves through memory as fast as the store.
    loads: Vec<(Expr, bool)>,
}

impl Overlap {
    /// Among the loads behind `roots`.
    pub fn find(body: &Body, store: Access, roots: &[Expr]) -> Self {
        let (exprs, written) = (&body.code.exprs, &body.origins[store.array]);
        let suspect = |expr: Expr| {
            let (Op::Load(load) | Op::InvariantLoad(load)) = exprs[expr].op else { return None };
            let read = &body.origins[load.array];
            body.host
                .may_alias(written.pointer, read.pointer)
                .then_some((expr, written.stride == read.stride))
        };
        Self { store, loads: exprs.closure(roots).into_iter().filter_map(suspect).collect() }
    }

    /// Adds the test to the guard. The store covers `stored_bytes` in all. If it has an element for
    /// each one that is loaded, `widest_step` is the most elements that are in flight together.
    pub fn guard<'ir>(
        &self,
        prefix: &Prefix<'_, 'ir>,
        stored_bytes: Value<'ir>,
        widest_step: Option<u32>,
    ) {
        let widener @ Widener { flow, code, .. } = &prefix.widener;
        let test = |&(expr, has_one_stride): &(Expr, bool)| {
            let bytes = i64::from(code.exprs[expr].ty.bits() / 8);
            let load = match code.exprs[expr].op {
                Op::Load(load) => (load, flow.with(Binary::Mul, prefix.total, bytes)),
                Op::InvariantLoad(load) => (load, widener.position(bytes)),
                _ => unreachable!("only loads were kept"),
            };
            let window =
                widest_step.filter(|_| has_one_stride).map(|elements| bytes * i64::from(elements));
            may_feed(widener, [(self.store, stored_bytes), load], window)
        };
        if let Some(any) = self.loads.iter().map(test).reduce(|a, b| flow.binary(Binary::Or, a, b))
        {
            // A pointer that the source never comes to use may be poison.
            prefix.fall_back_if(flow.freeze(any), widener.length.falls_back());
        }
    }
}

/// Whether the store at `to` might change what the same step loads from `from`. Each side comes
/// with the bytes that it covers in all. If both have one stride, `window` is what they cover in
/// one step.
fn may_feed<'ir>(
    widener: &Widener<'_, 'ir>,
    [to, from]: [(Access, Value<'ir>); 2],
    window: Option<i64>,
) -> Value<'ir> {
    let Widener { flow, starts, index, backwards, .. } = widener;
    let [store, load] = [to.0, from.0].map(|Access { array, offset }| {
        flow.with(Binary::Add, flow.by_name("ptrtoint", &[starts[array]], *index), offset)
    });
    let [ahead, behind] =
        [flow.binary(Binary::Sub, store, load), flow.binary(Binary::Sub, load, store)];
    let either = |a, b| flow.binary(Binary::Or, a, b);
    let is_near =
        |gap, window: i64| flow.is_constant(flow.with(Binary::Add, gap, -1), Order::Lt, window - 1);
    match (window, backwards) {
        // A step goes up through memory, so a store at or below the load only meets what has been read.
        (Some(window), false) => is_near(ahead, window),
        (Some(window), true) => either(is_near(ahead, window), is_near(behind, window)),
        (None, false) => {
            either(flow.is(ahead, Order::Lt, from.1), flow.is(behind, Order::Lt, to.1))
        }
        // The two ranges end where the loop starts.
        (None, true) => {
            let reach = flow.with(Binary::Add, flow.binary(Binary::Add, to.1, from.1), 8);
            either(flow.is(ahead, Order::Lt, reach), flow.is(behind, Order::Lt, reach))
        }
    }
}
