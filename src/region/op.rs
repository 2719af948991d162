//! The types and operations that the rules understand.

use super::{Block, Constant};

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
    pub fn int(bits: u32) -> Self {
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

/// The outcomes of a comparison for which a predicate holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub order: Order,
    /// False for `Eq` and `Ne`.
    pub signed: bool,
}

impl Predicate {
    pub const EQ: Self = Self::new(Order::Eq, false);
    pub const NE: Self = Self::new(Order::Ne, false);

    pub const fn new(order: Order, signed: bool) -> Self {
        Self { order, signed }
    }

    pub fn is_equality(self) -> bool {
        matches!(self.order, Order::Eq | Order::Ne)
    }

    /// Holds exactly when `self` does not.
    pub fn inverse(self) -> Self {
        let order = match self.order {
            Order::Eq => Order::Ne,
            Order::Ne => Order::Eq,
            Order::Lt => Order::Ge,
            Order::Le => Order::Gt,
            Order::Gt => Order::Le,
            Order::Ge => Order::Lt,
        };
        Self { order, ..self }
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> Self {
        let order = match self.order {
            Order::Lt => Order::Gt,
            Order::Le => Order::Ge,
            Order::Gt => Order::Lt,
            Order::Ge => Order::Le,
            equality => equality,
        };
        Self { order, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    UAddSat,
    USubSat,
    SSubSat,
}

impl Binary {
    pub fn min(signed: bool) -> Self {
        if signed { Self::SMin } else { Self::UMin }
    }

    pub fn max(signed: bool) -> Self {
        if signed { Self::SMax } else { Self::UMax }
    }

    /// For a min or max, the test under which it picks its first operand.
    pub fn picks(self) -> Option<Predicate> {
        match self {
            Self::SMin | Self::UMin => Some(Predicate::new(Order::Lt, self == Self::SMin)),
            Self::SMax | Self::UMax => Some(Predicate::new(Order::Gt, self == Self::SMax)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    SExt,
    ZExt,
    Trunc,
    /// Between integer types only.
    Bit,
}

/// Operations carry no integer flags: a rebuilt node has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A value that comes from outside the region.
    Input,
    /// An instruction that no rule understands, by opcode.
    Other(u32),
    Constant(Constant),
    Undef,
    /// The same value as its operand.
    Copy,
    /// The same value as its operand, but only once its block has been left. Nothing live in
    /// the block may read it.
    OnExit,
    Not,
    /// `same_sign`: in each lane the operands' signs agree, or the result is poison.
    ICmp {
        predicate: Predicate,
        same_sign: bool,
    },
    /// LLVM's encodings: a bit for each of the four outcomes, and the fast-math flags.
    FCmp {
        outcomes: u32,
        flags: u32,
    },
    /// `same_sign` as for `ICmp`; it is only worked out for min and max.
    Binary {
        kind: Binary,
        same_sign: bool,
    },
    Cast(Cast),
    /// `swapped`: the arms are the other way round than in the lifted instruction.
    Select {
        swapped: bool,
        flags: u32,
    },
    /// One or two sources, and the source lane of each result lane.
    Shuffle(Constant),
    Insert,
    Extract,
    Freeze,
    Reduce(Binary),
    Popcount,
    /// The predecessor that each operand comes from.
    Phi(Vec<Block>),
    /// A conditional branch. `targets` are as lifted, whether or not it is now `swapped`.
    Branch {
        targets: [Block; 2],
        swapped: bool,
    },
    /// A plain vector load. Those of one `run` have the same base, and no side effect between them.
    Load {
        run: usize,
        offset: i64,
    },
    /// A plain store of a narrowed mask: the value and the address. A third operand is the store
    /// that this one continues, at the next address and with no access to memory between them.
    Store {
        alignment: u32,
    },
    /// A store whose work a later one does.
    Merged,
}

impl Op {
    pub fn icmp(predicate: Predicate) -> Self {
        Self::ICmp { predicate, same_sign: false }
    }

    pub fn is_compare(&self) -> bool {
        matches!(self, Self::ICmp { .. } | Self::FCmp { .. })
    }

    pub fn binary(&self) -> Option<Binary> {
        match *self {
            Self::Binary { kind, .. } => Some(kind),
            _ => None,
        }
    }

    pub fn is_min_max(&self) -> bool {
        self.binary().and_then(Binary::picks).is_some()
    }
}

impl From<Binary> for Op {
    fn from(kind: Binary) -> Self {
        Self::Binary { kind, same_sign: false }
    }
}
