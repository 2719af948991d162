//! Computes side-by-side copies of an expression as one wider expression.

use crate::region::{Cast, Constant, Element, Id, Lanes, Op, Region, Site, Type};
use std::collections::HashMap;

/// A vector that has all the lanes of `parts`, in their order.
pub fn concatenation(region: &mut Region, site: Site, parts: Vec<Id>) -> Option<Id> {
    region[parts[0]].ty.fixed_lanes()?;
    parts.len().is_power_of_two().then_some(())?;
    Some(Widener { region, site, done: HashMap::new() }.widen(parts))
}

/// The same, in whichever order suits their loads.
pub fn join(region: &mut Region, site: Site, parts: &[Id]) -> Option<Id> {
    let mut parts = parts.to_vec();
    parts.sort_by_key(|&part| first_offset(region, part));
    concatenation(region, site, parts)
}

fn first_offset(region: &Region, mut id: Id) -> Option<i64> {
    loop {
        match region[id].op {
            Op::Load { offset, .. } => return Some(offset),
            Op::Phi(_) => return None,
            _ => id = *region[id].args.iter().find(|&&arg| !region[arg].args.is_empty())?,
        }
    }
}

struct Widener<'a> {
    region: &'a mut Region,
    site: Site,
    done: HashMap<Vec<Id>, Id>,
}

impl Widener<'_> {
    /// The concatenation of `parts`: fixed vectors of one type.
    fn widen(&mut self, parts: Vec<Id>) -> Id {
        if let Some(&wide) = self.done.get(&parts).or(parts.first().filter(|_| parts.len() == 1)) {
            return wide;
        }
        let first = self.region[parts[0]].clone();
        let (lanes, ty) = self.shape(&parts);
        let constants: Option<Vec<&Constant>> =
            parts.iter().map(|&part| self.region.constant(part)).collect();
        let wide = if let Some(constants) = constants {
            let all = constants.iter().flat_map(|c| (0..lanes as usize).map(|lane| c.lane(lane)));
            self.region.add_constant(ty, all.collect())
        } else if parts.iter().all(|&part| part == parts[0]) {
            // The same value throughout, so most likely an invariant: repeat it where it is made.
            let order = (0..parts.len()).flat_map(|_| 0..lanes).map(|lane| Some(lane.into()));
            self.region.add(
                first.site.unwrap_or(self.site),
                Op::Shuffle(order.collect()),
                ty,
                &parts[..1],
            )
        } else if self.are_adjacent_loads(&parts) {
            self.region.add_at(parts[0], first.op, ty, &first.args)
        } else if self.are_lanewise_alike(&parts) {
            let args: Vec<Id> = (0..first.args.len())
                .map(|position| {
                    self.widen(parts.iter().map(|&part| self.region[part].args[position]).collect())
                })
                .collect();
            self.region.add(self.site, first.op, ty, &args)
        } else {
            self.concatenate(&parts)
        };
        self.done.insert(parts, wide);
        wide
    }

    /// The lanes of one part, and the type of the whole.
    fn shape(&self, parts: &[Id]) -> (u32, Type) {
        let ty = self.region[parts[0]].ty;
        let lanes = ty.fixed_lanes().expect("only fixed vectors are widened");
        (lanes, ty.with_lanes(Lanes::Fixed(lanes * parts.len() as u32)))
    }

    fn are_adjacent_loads(&self, parts: &[Id]) -> bool {
        let first = &self.region[parts[0]];
        let (&Op::Load { run, offset }, Some(bytes)) = (&first.op, first.ty.bytes()) else {
            return false;
        };
        let is_in_place = |(index, &part): (i64, &Id)| {
            self.region[part].op == Op::Load { run, offset: offset.wrapping_add(index * bytes) }
        };
        (0..).zip(parts).all(is_in_place)
    }

    fn are_lanewise_alike(&self, parts: &[Id]) -> bool {
        let region = &*self.region;
        let first = &region[parts[0]];
        let types = |id: Id| region[id].args.iter().map(|&arg| region[arg].ty);
        let is_lanewise = matches!(
            first.op,
            Op::ICmp { .. }
                | Op::FCmp { .. }
                | Op::Binary { .. }
                | Op::Not
                | Op::Select { .. }
                | Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc)
        );
        is_lanewise
            && types(parts[0]).all(|ty| ty.lanes == first.ty.lanes && ty.element != Element::Other)
            && parts
                .iter()
                .all(|&part| region[part].op == first.op && types(part).eq(types(parts[0])))
    }

    fn concatenate(&mut self, parts: &[Id]) -> Id {
        if let [only] = *parts {
            return only;
        }
        let (lanes, ty) = self.shape(parts);
        let (low, high) = parts.split_at(parts.len() / 2);
        let halves = [self.concatenate(low), self.concatenate(high)];
        let order = (0..i64::from(lanes) * parts.len() as i64).map(Some);
        self.region.add(self.site, Op::Shuffle(order.collect()), ty, &halves)
    }
}
