//! Writes expressions out for the trace.

use super::{Access, Expr, Exprs, Op};
use std::fmt;

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "array {}, byte {}", self.array, self.offset)
    }
}

impl Exprs<'_> {
    /// A line for each of `roots` and for all that they depend on, but for constants.
    pub fn listing(&self, roots: &[Expr]) -> String {
        let operand =
            |&arg: &Expr| self.as_constant(arg).map_or(arg.to_string(), |n| n.to_string());
        let line = |expr: Expr| {
            let node = &self[expr];
            let op = match node.op {
                Op::Constant(_) => return None,
                Op::Invariant(_) => "invariant".into(),
                Op::InvariantLoad(access) => format!("invariant load of {access}"),
                Op::Load(access) => format!("load of {access}"),
                Op::Phi(_) => "phi".into(),
                Op::Induction { start, step } => format!("{start} + {step} * iteration"),
                Op::Binary(kind) => format!("{kind:?}").to_lowercase(),
                Op::Cast(cast) => format!("{cast:?}").to_lowercase(),
                Op::ICmp(predicate) => format!("icmp {predicate}"),
                Op::FCmp(outcomes) => format!("fcmp {}", FLOAT_PREDICATES[outcomes as usize]),
                Op::Select => "select".into(),
                Op::InSet(set) => format!("in {set}:"),
                Op::InNibbles => "in nibbles".into(),
                Op::Table(_) => "table entry for".into(),
                Op::Offset => "offset".into(),
                Op::Memory { .. } => "memory at".into(),
                Op::Argument(number) => format!("argument {number}"),
                Op::Opaque(_) => "unknown".into(),
                Op::Named(name) => name.into(),
            };
            let args = Vec::from_iter(node.args.iter().map(operand)).join(", ");
            Some(format!("  {expr} = {} {op} {args}", node.ty).trim_end().to_owned() + "\n")
        };
        self.closure(roots).into_iter().filter_map(line).collect()
    }
}

const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];
