//! Integer constants, lane by lane.

use std::rc::Rc;

/// Sign-extended lanes, with `None` for poison. One lane alone stands for a splat, so the same
/// code serves scalars, fixed vectors and scalable ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant(Rc<[Option<i64>]>);

impl FromIterator<Option<i64>> for Constant {
    fn from_iter<I: IntoIterator<Item = Option<i64>>>(lanes: I) -> Self {
        let mut lanes: Vec<_> = lanes.into_iter().collect();
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            lanes.truncate(1);
        }
        Self(lanes.into())
    }
}

impl Constant {
    pub fn splat(value: i64) -> Self {
        Self([Some(value)].into())
    }

    pub fn lane(&self, index: usize) -> Option<i64> {
        self.0[index % self.0.len()]
    }

    /// All the lanes, or just one for a splat.
    pub fn lanes(&self) -> &[Option<i64>] {
        &self.0
    }

    pub fn as_splat(&self) -> Option<i64> {
        self.lane(0).filter(|_| self.0.len() == 1)
    }

    /// Whether every lane that is not poison passes `test`.
    pub fn all(&self, test: impl Fn(i64) -> bool) -> bool {
        self.0.iter().flatten().all(|&lane| test(lane))
    }

    pub fn map(&self, f: impl Fn(i64) -> i64) -> Self {
        self.0.iter().map(|lane| lane.map(&f)).collect()
    }

    pub fn zip(&self, other: &Self, f: impl Fn(i64, i64) -> i64) -> Self {
        (0..self.0.len().max(other.0.len()))
            .map(|index| Some(f(self.lane(index)?, other.lane(index)?)))
            .collect()
    }

    /// Reduces each lane modulo `2^bits`.
    pub fn wrap(&self, bits: u32) -> Self {
        let spare = i64::BITS.saturating_sub(bits);
        self.map(|lane| lane << spare >> spare)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_lanes_become_a_splat_but_poison_stays() {
        let wrapped = Constant::from_iter([Some(255), Some(-1)]).wrap(8);
        assert_eq!(wrapped.as_splat(), Some(-1));
        let holed = Constant::from_iter([Some(1), None]);
        let sum = holed.zip(&Constant::splat(2), i64::wrapping_add);
        assert_eq!([sum.lane(0), sum.lane(1)], [Some(3), None]);
        assert_eq!(sum.as_splat(), None);
    }
}
