//! Prints a region much as LLVM prints IR, one live node to a line.

use super::{Cast, Constant, Element, Id, Lanes, Op, Order, Predicate, Region, Type};
use std::fmt::{self, Display, Formatter};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let element = match self.element {
            Element::Int(bits) => format!("i{bits}"),
            Element::Float => "float".into(),
            Element::Double => "double".into(),
            Element::Other => "_".into(),
        };
        match self.lanes {
            Lanes::Scalar => f.write_str(&element),
            Lanes::Fixed(lanes) => write!(f, "<{lanes} x {element}>"),
            Lanes::Scalable(lanes) => write!(f, "<vscale x {lanes} x {element}>"),
        }
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let sign = match self.order {
            Order::Eq | Order::Ne => "",
            _ if self.signed => "s",
            _ => "u",
        };
        write!(f, "{sign}{}", lower(self.order))
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let lane = |lane: &Option<i64>| lane.map_or("poison".into(), |value| value.to_string());
        match self.lanes() {
            [splat] => f.write_str(&lane(splat)),
            lanes => write!(f, "<{}>", Vec::from_iter(lanes.iter().map(lane)).join(", ")),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        const FCMP: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
        match self {
            Self::Other(name) => f.write_str(name),
            Self::ICmp { predicate, same_sign: true } => write!(f, "icmp samesign {predicate}"),
            Self::ICmp { predicate, .. } => write!(f, "icmp {predicate}"),
            Self::FCmp { outcomes, .. } => {
                write!(f, "fcmp {}", FCMP.split(' ').nth(*outcomes as usize).unwrap_or("?"))
            }
            Self::Binary { kind, .. } => f.write_str(&lower(kind)),
            Self::Cast(Cast::Bit) => f.write_str("bitcast"),
            Self::Cast(cast) => f.write_str(&lower(cast)),
            Self::Shuffle(order) => write!(f, "shuffle {order}"),
            Self::Reduce(kind) => write!(f, "reduce.{}", lower(kind)),
            Self::Popcount => f.write_str("ctpop"),
            Self::TrailingZeros => f.write_str("cttz"),
            Self::LeadingZeros => f.write_str("ctlz"),
            Self::FirstLane => f.write_str("cttz.elts"),
            Self::Branch { swapped: false, .. } => f.write_str("br"),
            Self::Branch { swapped: true, .. } => f.write_str("br swapped"),
            // The rest go by the names of their variants.
            _ => f.write_str(lower(self).split([' ', '(']).next().unwrap_or_default()),
        }
    }
}

/// Context is indented, a member is marked `|`, and one that a rule has made `+`.
impl Display for Region {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let operand = |&id: &Id| match self.constant(id) {
            Some(constant) => constant.to_string(),
            None => format!("%{}", id.index()),
        };
        for id in self.live().filter(|&id| self.constant(id).is_none()) {
            let node = &self[id];
            let mark = [" ", "|", "+"][usize::from(node.member) + usize::from(node.changed)];
            let operands = Vec::from_iter(node.args.iter().map(operand)).join(", ");
            let text = format!("{mark} %{} = {} {} {operands}", id.index(), node.op, node.ty);
            writeln!(f, "{}{}", text.trim_end(), if node.escapes { " ; escapes" } else { "" })?;
        }
        Ok(())
    }
}

fn lower(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}
