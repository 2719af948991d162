//! The operations that the rules understand.

use super::{Block, Constant, InRegion, Space};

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
pub enum Op<S = InRegion> {
    /// A value that comes from outside the region.
    Input,
    /// An instruction that no rule understands, by the name of its opcode.
    Other(&'static str),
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
    /// `cttz`. Like the next two it has a second operand: whether zero gives poison.
    TrailingZeros,
    /// `ctlz`.
    LeadingZeros,
    /// `experimental.cttz.elts`.
    FirstLane,
    /// The predecessor that each operand comes from.
    Phi(Vec<Block<S>>),
    /// A conditional branch. `targets` are as lifted, whether or not it is now `swapped`.
    Branch {
        targets: [Block<S>; 2],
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

impl<S: Space> Op<S> {
    pub fn icmp(predicate: Predicate) -> Self {
        Self::ICmp { predicate, same_sign: false }
    }

    /// The same operation, with the blocks that it names renumbered.
    pub fn map_blocks<T>(&self, mut map: impl FnMut(Block<S>) -> Block<T>) -> Op<T> {
        match *self {
            Self::Phi(ref from) => Op::Phi(from.iter().copied().map(map).collect()),
            Self::Branch { targets, swapped } => {
                Op::Branch { targets: targets.map(&mut map), swapped }
            }
            Self::Input => Op::Input,
            Self::Other(name) => Op::Other(name),
            Self::Constant(ref constant) => Op::Constant(constant.clone()),
            Self::Undef => Op::Undef,
            Self::Copy => Op::Copy,
            Self::OnExit => Op::OnExit,
            Self::Not => Op::Not,
            Self::ICmp { predicate, same_sign } => Op::ICmp { predicate, same_sign },
            Self::FCmp { outcomes, flags } => Op::FCmp { outcomes, flags },
            Self::Binary { kind, same_sign } => Op::Binary { kind, same_sign },
            Self::Cast(cast) => Op::Cast(cast),
            Self::Select { swapped, flags } => Op::Select { swapped, flags },
            Self::Shuffle(ref order) => Op::Shuffle(order.clone()),
            Self::Insert => Op::Insert,
            Self::Extract => Op::Extract,
            Self::Freeze => Op::Freeze,
            Self::Reduce(kind) => Op::Reduce(kind),
            Self::Popcount => Op::Popcount,
            Self::TrailingZeros => Op::TrailingZeros,
            Self::LeadingZeros => Op::LeadingZeros,
            Self::FirstLane => Op::FirstLane,
            Self::Load { run, offset } => Op::Load { run, offset },
            Self::Store { alignment } => Op::Store { alignment },
            Self::Merged => Op::Merged,
        }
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

impl<S> From<Binary> for Op<S> {
    fn from(kind: Binary) -> Self {
        Self::Binary { kind, same_sign: false }
    }
}
