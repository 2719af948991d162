//! The types that the rules understand.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Int(u32),
    Float,
    Double,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    Scalar,
    Fixed(u32),
    Scalable(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub element: Element,
    pub lanes: Lanes,
}

impl Type {
    pub const fn int(bits: u32) -> Self {
        Self { element: Element::Int(bits), lanes: Lanes::Scalar }
    }

    /// The width of a lane; zero if it is not a number.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::Int(bits) => bits,
            Element::Float => 32,
            Element::Double => 64,
            Element::Other => 0,
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self.element, Element::Int(_))
    }

    pub fn is_mask(self) -> bool {
        self.element == Element::Int(1)
    }

    pub fn is_vector(self) -> bool {
        self.lanes != Lanes::Scalar
    }

    pub fn is_scalable(self) -> bool {
        matches!(self.lanes, Lanes::Scalable(_))
    }

    pub fn fixed_lanes(self) -> Option<u32> {
        match self.lanes {
            Lanes::Fixed(count) => Some(count),
            _ => None,
        }
    }

    /// The size of a fixed vector of numbers, if its lanes are whole bytes with no padding.
    pub fn bytes(self) -> Option<i64> {
        let lanes = self.fixed_lanes().filter(|_| matches!(self.bits(), 8 | 16 | 32 | 64))?;
        Some(i64::from(lanes) * i64::from(self.bits() / 8))
    }

    /// As many lanes, of integers `bits` wide.
    pub fn with_bits(self, bits: u32) -> Self {
        Self::int(bits).with_lanes(self.lanes)
    }

    pub fn with_lanes(self, lanes: Lanes) -> Self {
        Self { lanes, ..self }
    }

    /// The least signed value of an integer lane that is at most 64 bits wide.
    pub fn signed_min(self) -> i64 {
        -1 << (self.bits() - 1)
    }

    /// The least value of such a lane in either order. Its complement is the greatest.
    pub fn least(self, signed: bool) -> i64 {
        if signed { self.signed_min() } else { 0 }
    }
}
