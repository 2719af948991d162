//! Any pure test of one byte, as the set of 256 bits for which it holds, and the ways to spell it.

use std::fmt;
use std::ops::Not;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteSet([u64; 4]);

/// `(x | ignored) - first <=u extra`, in arithmetic that wraps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub first: u8,
    pub extra: u8,
    /// A bit that makes no difference, as between the cases of a letter.
    pub ignored: u8,
}

/// A spelling with tables of sixteen bytes, which many targets index in one instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup {
    /// `table[x & 15] == x`.
    Equal([u8; 16]),
    /// `tables[0][x & 15] & tables[1][x >> 4] != 0`.
    Nibbles([[u8; 16]; 2]),
}

impl Not for ByteSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

impl ByteSet {
    pub fn from_fn(is_member: impl Fn(u8) -> bool) -> Self {
        let mut words = [0; 4];
        for byte in (0..=255).filter(|&byte| is_member(byte)) {
            words[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        Self(words)
    }

    pub fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    pub fn members(self) -> impl Iterator<Item = u8> {
        (0..=255).filter(move |&byte| self.contains(byte))
    }

    pub fn is_empty(self) -> bool {
        self.0 == [0; 4]
    }

    /// A rough guess at the share of ordinary text that is in the set. It is never zero unless the
    /// set is empty.
    pub fn share_of_text(self) -> f64 {
        let weight = |byte: u8| match byte {
            b' ' => 1200,
            b'a'..=b'z' => 230,
            b'\n' | b',' | b'.' => 150,
            b'0'..=b'9' => 70,
            b'A'..=b'Z' => 30,
            b'\t' | b'!'..=b'~' => 20,
            _ => 1,
        };
        f64::from(self.members().map(weight).sum::<u32>())
            / f64::from((0..=255).map(weight).sum::<u32>())
    }

    /// Ranges whose union is the set, which must be neither empty nor full.
    pub fn ranges(self) -> Vec<Range> {
        let starts = self.members().filter(|&byte| !self.contains(byte.wrapping_sub(1)));
        let length = |first: u8| {
            (1..=255).take_while(|&more| self.contains(first.wrapping_add(more))).count()
        };
        let mut ranges: Vec<Range> = Vec::new();
        for first in starts {
            let new = Range { first, extra: length(first) as u8, ignored: 0 };
            let is_twin = |old: &&mut Range| {
                let bit = old.first ^ first;
                let both = Range { ignored: bit, ..new };
                let is_either =
                    |byte| both.contains(byte) == (old.contains(byte) || new.contains(byte));
                old.ignored == 0 && bit.is_power_of_two() && (0..=255).all(is_either)
            };
            match ranges.iter_mut().find(is_twin) {
                Some(old) => *old = Range { ignored: old.first ^ first, ..new },
                None => ranges.push(new),
            }
        }
        ranges
    }

    /// The operations in [`Self::ranges`], joins included.
    pub fn range_operations(self) -> usize {
        let operations =
            |range: &Range| 2 + usize::from(range.extra > 0) + usize::from(range.ignored != 0);
        self.ranges().iter().map(operations).sum::<usize>() - 1
    }

    pub fn lookup(self) -> Option<Lookup> {
        let column = |low: usize| self.members().filter(move |&byte| usize::from(byte & 15) == low);
        if (0..16).all(|low| column(low).count() <= 1) {
            // An empty column gets a byte with another low nibble, which nothing there can equal.
            return Some(Lookup::Equal(std::array::from_fn(|low| {
                column(low).next().unwrap_or(low as u8 ^ 1)
            })));
        }
        self.nibbles().map(Lookup::Nibbles)
    }

    /// The tables for [`Lookup::Nibbles`], in which each distinct row of sixteen bytes gets a bit.
    pub fn nibbles(self) -> Option<[[u8; 16]; 2]> {
        let rows: [u16; 16] =
            std::array::from_fn(|high| (self.0[high / 4] >> (high % 4 * 16)) as u16);
        let mut distinct = Vec::from_iter(rows.into_iter().filter(|&row| row != 0));
        distinct.sort();
        distinct.dedup();
        let bits = |has: &dyn Fn(u16) -> bool| {
            distinct.iter().rfold(0, |bits, &row| bits << 1 | u8::from(has(row)))
        };
        (distinct.len() <= 8).then(|| {
            [
                std::array::from_fn(|low| bits(&|row| row >> low & 1 != 0)),
                rows.map(|own| bits(&|row| row == own)),
            ]
        })
    }

    /// The shortest lookup of the set, or of its complement, if that is shorter than ranges.
    pub fn shorter_lookup(self) -> Option<(Lookup, bool)> {
        let both = [(self, false), (!self, true)].into_iter();
        let lookups = both.filter_map(|(set, is_complement)| Some((set.lookup()?, is_complement)));
        let ranges = self.range_operations().min((!self).range_operations());
        lookups
            .min_by_key(|(lookup, _)| lookup.operations())
            .filter(|(lookup, _)| lookup.operations() < ranges)
    }
}

impl Range {
    fn contains(self, byte: u8) -> bool {
        (byte | self.ignored).wrapping_sub(self.first) <= self.extra
    }
}

impl Lookup {
    pub const NIBBLE_OPERATIONS: usize = 7;

    fn operations(self) -> usize {
        if let Self::Equal(_) = self { 3 } else { Self::NIBBLE_OPERATIONS }
    }
}

impl fmt::Display for ByteSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let members = Vec::from_iter(self.members());
        let run = |run: &[u8]| match run {
            [first, .., last] => format!("{first}..={last}"),
            _ => run[0].to_string(),
        };
        write!(
            f,
            "{{{}}}",
            Vec::from_iter(members.chunk_by(|a, b| a + 1 == *b).map(run)).join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looks_up(lookup: Lookup, byte: u8) -> bool {
        let (low_nibble, high_nibble) = (usize::from(byte & 15), usize::from(byte >> 4));
        match lookup {
            Lookup::Equal(table) => table[low_nibble] == byte,
            Lookup::Nibbles([low, high]) => low[low_nibble] & high[high_nibble] != 0,
        }
    }

    #[test]
    fn every_spelling_has_the_members_of_its_set() {
        let (mut state, mut lookups) = (1u32, 0);
        let mut random = || {
            state = state.wrapping_mul(1664525).wrapping_add(1013904223);
            (state >> 24) as u8
        };
        for size in 0..300 {
            let range = |_| Range {
                first: random(),
                extra: random() >> (size % 8 + 1).min(7) & !(size as u8 & 1),
                ignored: 0,
            };
            let parts = Vec::from_iter((0..1 + size % 7).map(range));
            let set = ByteSet::from_fn(|byte| {
                parts
                    .iter()
                    .any(|part| part.contains(byte) || size % 3 == 0 && part.contains(byte ^ 32))
            });
            for set in [set, !set].into_iter().filter(|_| !(!set).is_empty()) {
                let ranges = set.ranges();
                assert_eq!(
                    ByteSet::from_fn(|byte| ranges.iter().any(|range| range.contains(byte))),
                    set
                );
                if let Some(lookup) = set.lookup() {
                    assert_eq!(ByteSet::from_fn(|byte| looks_up(lookup, byte)), set);
                    lookups += 1;
                }
            }
        }
        assert!(lookups > 200);
    }

    #[test]
    fn the_two_cases_of_a_letter_share_a_range() {
        let letters = ByteSet::from_fn(|byte| byte.is_ascii_alphabetic());
        assert_eq!(letters.ranges(), [Range { first: b'a', extra: 25, ignored: 32 }]);
        assert_eq!(letters.shorter_lookup(), None);
        let markup = ByteSet::from_fn(|byte| !b"<&\"\n".contains(&byte));
        assert!(matches!(markup.shorter_lookup(), Some((Lookup::Equal(_), true))));
    }
}
