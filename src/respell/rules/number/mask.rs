//! A mask, and the forms of it that the rules build on.

use crate::region::{Binary, Cast, Cursor, Id, Op, Region};
use crate::respell::rules::widen;

/// The bits in the smallest vector register of any target.
pub const REGISTER: u32 = 128;

/// The bits in the widest integer that is built.
pub const WORD: u32 = 64;

/// A vector of `i1` whose lanes are a power of two in number, from 2 to [`WORD`].
#[derive(Clone, PartialEq)]
pub struct Mask {
    /// Masks of one type, whose concatenation it is.
    pub pieces: Vec<Id>,
    pub lanes: u32,
    /// The bits that a lane is likely to take in a register: 8, 16, 32 or 64.
    pub width: u32,
    /// Whether it is the complement of the pieces.
    pub inverted: bool,
}

impl Mask {
    /// The concatenation of `parts`.
    pub fn of(region: &Region, parts: &[Id]) -> Option<Self> {
        let ty = region[*parts.first()?].ty;
        let lanes = ty.fixed_lanes()? * parts.len() as u32;
        if !ty.is_mask() || !is_lane_count(lanes) || parts.iter().any(|&it| region[it].ty != ty) {
            return None;
        }
        let halves: Option<Vec<_>> = parts.iter().map(|&part| region.halves(part)).collect();
        if let Some(halves) = halves {
            return Self::of(region, halves.as_flattened());
        }
        let width = region.natural_width(parts[0]).unwrap_or(REGISTER / lanes);
        let width = width.next_power_of_two().clamp(8, WORD);
        let are_variables = parts.iter().all(|&part| region[part].site.is_some());
        are_variables.then(|| Self { pieces: parts.to_vec(), lanes, width, inverted: false })
    }

    /// The same mask as one value. Adjacent compares of adjacent loads become one of each.
    pub fn whole(&self, at: &mut Cursor) -> Id {
        let site = at.site();
        let whole = widen::concatenation(at.region, site, self.pieces.clone());
        let whole = whole.expect("the pieces are fixed vectors, and a power of two in number");
        if self.inverted { at.beside(whole).not(whole) } else { whole }
    }

    /// The pieces, if there are several; or else the parts that fill a register each.
    pub fn parts(&self, at: &mut Cursor) -> Option<Vec<Self>> {
        let (pieces, lanes) = match self.pieces[..] {
            [whole] if self.lanes * self.width > REGISTER => {
                let lanes = REGISTER / self.width;
                let part = |first| at.beside(whole).shuffle(&[whole], first..first + lanes);
                ((0..self.lanes).step_by(lanes as usize).map(part).collect(), lanes)
            }
            [_] => return None,
            _ => (self.pieces.clone(), self.lanes / self.pieces.len() as u32),
        };
        let part = |piece| Self { pieces: vec![piece], lanes, ..*self };
        (lanes > 1).then(|| pieces.into_iter().map(part).collect())
    }

    /// `bitcast`: the first lane is the lowest bit, or on a big-endian target the highest.
    pub fn bitcast(&self, at: &mut Cursor) -> Id {
        let whole = self.whole(at);
        at.beside(whole).regroup(whole, self.lanes)
    }

    /// Lanes of `bits`, which are all ones where the mask is set.
    pub fn extended(&self, at: &mut Cursor, bits: u32) -> Id {
        self.cast(at, Cast::SExt, bits)
    }

    pub fn cast(&self, at: &mut Cursor, extension: Cast, bits: u32) -> Id {
        self.piece_by_piece(at, |at, piece, _| {
            at.add(Op::Cast(extension), at.ty(piece).with_bits(bits), &[piece])
        })
    }

    /// Lanes of `bits`, which hold `set(lane)` where the mask is set and `clear` elsewhere.
    pub fn select(&self, at: &mut Cursor, bits: u32, set: impl Fn(u32) -> i64, clear: i64) -> Id {
        self.piece_by_piece(at, |at, piece, first| {
            let ty = at.ty(piece).with_bits(bits);
            let values = (first..first + at.lanes(piece)).map(|lane| Some(set(lane)));
            let arms =
                [at.region.add_constant(ty, values.collect()), at.region.add_splat(ty, clear)];
            at.add(Op::Select { swapped: false, flags: 0 }, ty, &[piece, arms[0], arms[1]])
        })
    }

    /// An integer in which each lane fills the number of bits that is returned with it, in the
    /// order of [`Self::bitcast`]. Up to 16 lanes fit.
    pub fn word(&self, at: &mut Cursor) -> Option<(Id, u32)> {
        let bits = (WORD / self.lanes).min(self.width);
        let lanes = match bits {
            ..4 => return None,
            // The middle byte of two lanes has half of each.
            4 => {
                let bytes = self.extended(at, 8);
                let pairs = at.regroup(bytes, 16);
                let middles = at.binary_with(Binary::LShr, pairs, 4);
                at.resize(middles, 8)
            }
            _ => self.extended(at, bits),
        };
        Some((at.regroup(lanes, WORD), bits))
    }

    /// Concatenates what `widen` makes of each piece and the number of its first lane. Back ends lose
    /// the width of masks that are joined first.
    fn piece_by_piece(&self, at: &mut Cursor, widen: impl Fn(&mut Cursor, Id, u32) -> Id) -> Id {
        let widen = |at: &mut Cursor, piece, first| {
            let piece = if self.inverted { at.not(piece) } else { piece };
            widen(at, piece, first)
        };
        // Beside the mask, the work can be shared by its users in other blocks.
        if let [whole] = self.pieces[..] {
            return widen(&mut at.beside(whole), whole, 0);
        }
        let firsts = (0..self.lanes).step_by(self.lanes as usize / self.pieces.len());
        let widened = self.pieces.iter().zip(firsts).map(|(&piece, first)| widen(at, piece, first));
        let widened = Vec::from_iter(widened);
        at.concatenate(&widened)
    }
}

pub fn is_lane_count(lanes: u32) -> bool {
    lanes.is_power_of_two() && (2..=WORD).contains(&lanes)
}

/// Which end of a bitmask the first lane is at.
#[derive(Clone, Copy, PartialEq)]
pub enum BitOrder {
    FirstLow,
    FirstHigh,
}

impl BitOrder {
    /// The order of `bitcast`.
    pub fn native(region: &Region) -> Self {
        if region.big_endian { Self::FirstHigh } else { Self::FirstLow }
    }

    pub fn reversed(self) -> Self {
        match self {
            Self::FirstLow => Self::FirstHigh,
            Self::FirstHigh => Self::FirstLow,
        }
    }

    /// The place of `lane`, one of `lanes`, counted from the low end.
    pub fn place(self, lane: u32, lanes: u32) -> u32 {
        match self {
            Self::FirstLow => lane,
            Self::FirstHigh => lanes - 1 - lane,
        }
    }
}
