//! Recognises a running sum or flag in a one-block loop, and builds new ones.

use crate::region::{Binary, Block, Id, Op, Region, Site};

/// A phi that is fed from before its loop and from the loop's own block.
#[derive(Clone, Copy)]
pub struct Recurrence {
    pub phi: Id,
    pub entry: Block,
    pub body: Block,
    pub start: Id,
    pub next: Id,
}

impl Recurrence {
    pub fn of(region: &Region, phi: Id) -> Option<Self> {
        let node = &region[phi];
        let (Op::Phi(from), Some(body)) = (&node.op, node.block) else {
            return None;
        };
        let (entry, start, next) = match (&from[..], &node.args[..]) {
            (&[entry, back], &[start, next]) | (&[back, entry], &[next, start])
                if back == body && entry != body =>
            {
                (entry, start, next)
            }
            _ => return None,
        };
        is_computable_with(region, start).then_some(Self { phi, entry, body, start, next })
    }

    /// Adds to the loop a value that begins as `start`, and is joined with `terms` each time round.
    /// Returns what it is at the end of the block.
    pub fn add_fold(&self, region: &mut Region, kind: Binary, start: Id, terms: &[Id]) -> Id {
        let ty = region[start].ty;
        let phi = region.add_at(self.phi, Op::Input, ty, &[]);
        let add = |sum, &term| region.add(Site::End(self.body), kind.into(), ty, &[sum, term]);
        let next = terms.iter().fold(phi, add);
        region.define(phi, Op::Phi(vec![self.entry, self.body]), &[start, next]);
        next
    }
}

/// False for the result of an `invoke`, which does not exist until its block has ended.
pub fn is_computable_with(region: &Region, id: Id) -> bool {
    region[id].site.is_some() || region[id].block.is_none()
}

/// A vector recurrence such as `sum += terms`, of which nothing else in the loop reads any part.
pub struct Accumulator {
    pub recurrence: Recurrence,
    pub terms: Vec<Id>,
}

impl Accumulator {
    pub fn of(region: &Region, phi: Id, kind: Binary) -> Option<Self> {
        let recurrence = Recurrence::of(region, phi)?;
        let Recurrence { body, next, .. } = recurrence;
        let in_loop = |id: Id| region[id].block == Some(body);
        let is_step = |id: Id| region[id].op.binary() == Some(kind) && in_loop(id);
        let is_private = region[next].member
            && !region[next].escapes
            && region.users(next).all(|user| user == phi || !in_loop(user));
        if !region[phi].ty.is_vector() || !is_step(next) || !is_private {
            return None;
        }

        let mut terms = Vec::new();
        let mut pending = region[next].args.clone();
        while let Some(id) = pending.pop() {
            match is_step(id) && region.sole_user(id).is_some() {
                true => pending.extend(&region[id].args),
                false => terms.push(id),
            }
        }
        region.sole_user(phi)?;
        terms.remove(terms.iter().position(|&term| term == phi)?);
        terms.sort();
        Some(Self { recurrence, terms })
    }
}
