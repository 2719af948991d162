//! Keeps long-running vector code in functions of its own, one for each distinct piece in a module.
//! A loop then pays a call, and its function keeps its size and its registers.

use super::byte_set::sixteen;
use super::flow::{Flow, Length};
use super::scalar::Scalar;
use super::widen::{Shape, Widener};
use super::{Choice, Variant};
use crate::llvm::{Attribute, FUNCTION_INDEX, Function, Ty, Value};
use crate::loops::analyse::path::{Argument, Kernel, ROW_BITS};
use crate::loops::expr::{Expr, Op};
use crate::policy::ROUTINE_PREFIX;
use crate::probe::{TARGET_ATTRIBUTES, has_preserve_most};
use crate::region::{Binary, Type};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Beside those of its target, a routine inherits the attributes that harden its caller. Others would
/// instrument it, or export it.
const STRING_ATTRIBUTES: &[&str] = &[
    "branch-",
    "sign-return-address",
    "guarded-control-stack",
    "ptrauth-",
    "probe-stack",
    "stack-probe-size",
    "split-stack",
];
const BUILT_IN_ATTRIBUTES: &[&str] =
    &["uwtable", "noredzone", "vscale_range", "speculative_load_hardening", "fn_ret_thunk_extern"];

/// A function that runs a kernel. It takes the kernel's streams, then `operands`, then its arguments.
pub struct Routine<'a, 'ir> {
    pub name: &'static str,
    pub kernel: &'a Kernel<'ir>,
    /// All that it computes of the kernel's code.
    pub roots: &'a [Expr],
    /// Whatever else its body depends on.
    pub key: String,
    pub variant: Variant,
    pub backwards: bool,
    pub writes: bool,
    pub operands: &'a [Value<'ir>],
    pub results: &'a [Ty<'ir>],
}

impl<'ir> Routine<'_, 'ir> {
    /// If the module lacks it, `define` builds its body from its operands, and has to return.
    pub fn call(
        &self,
        at: &Scalar<'_, 'ir>,
        define: impl FnOnce(Widener<'_, 'ir>, &[Value<'ir>]),
    ) -> Vec<Value<'ir>> {
        let starts = self.kernel.streams.iter().map(|stream| at.pointer(stream.start));
        let arguments = self.kernel.arguments.iter().map(|&argument| self.argument(at, argument));
        let args = Vec::from_iter(starts.chain(self.operands.iter().copied()).chain(arguments));
        let caller = at.flow.current_block().function();
        let attributes = Vec::from_iter(
            caller.attributes(FUNCTION_INDEX).filter(|&attribute| is_inherited(attribute)),
        );

        let mut hasher = DefaultHasher::new();
        let types = Vec::from_iter(args.iter().map(|arg| arg.ty().describe()));
        let settings =
            format!("{:?} {} {}", self.variant, self.backwards, env!("CARGO_PKG_VERSION"));
        (self.kernel.fingerprint(self.roots), &self.key, settings, types).hash(&mut hasher);
        attributes
            .iter()
            .for_each(|attribute| (attribute.as_pair(), attribute.as_number()).hash(&mut hasher));
        let name = format!("{ROUTINE_PREFIX}{}.{:016x}", self.name, hasher.finish());
        let callee = caller.sibling(&name).unwrap_or_else(|| {
            let parameters = Vec::from_iter(args.iter().map(|arg| arg.ty()));
            let function =
                caller.add_sibling(&name, &parameters, self.results, has_preserve_most(caller));
            attributes
                .into_iter()
                .for_each(|attribute| function.add_attribute(FUNCTION_INDEX, attribute));
            self.define(function, define);
            function
        });
        at.flow.call(callee, &args)
    }

    fn argument(&self, at: &Scalar<'_, 'ir>, argument: Argument) -> Value<'ir> {
        match argument {
            // The source might never have come to use it, and it may then be poison.
            Argument::Value(expr) => at.flow.freeze(at.number(expr)),
            Argument::Byte(byte) => at.flow.splat(Type::int(8), byte.into()),
            Argument::Bytes(bytes) => sixteen(at.flow, bytes),
            Argument::Classes(mask) => self.classify(at, mask),
        }
    }

    /// Tests each row of sixteen bytes, and gives the bytes in `mask` their row's bit.
    fn classify(&self, at: &Scalar<'_, 'ir>, mask: Expr) -> Value<'ir> {
        let none = sixteen(at.flow, [0; 16]);
        let routine = Routine {
            name: "classify",
            kernel: self.kernel.classifier.as_ref().expect("it has classes"),
            roots: &[mask],
            key: String::new(),
            variant: self.variant,
            backwards: false,
            writes: false,
            operands: &[],
            results: &[none.ty()],
        };
        routine.call(at, |widener, _| {
            let flow = &widener.flow;
            let row = |(first, bit): (i64, u8)| {
                let step = widener.step(widener.position(first), Shape { lanes: 16, registers: 1 });
                flow.select(flow.freeze(step.value(mask, 0)), sixteen(flow, [bit; 16]), none)
            };
            let rows = Vec::from_iter((0..).step_by(16).zip(ROW_BITS).map(row));
            flow.return_all(&[flow.tree(&rows, |a, b| flow.binary(Binary::Or, a, b))]);
        })[0]
    }

    fn define(
        &self,
        function: Function<'ir>,
        define: impl FnOnce(Widener<'_, 'ir>, &[Value<'ir>]),
    ) {
        let flow = Flow::new(function);
        // The lowest two bits of `memory` are for reads and writes through the arguments.
        let memory = ("memory", if self.writes { 0b11 } else { 0b01 });
        for (name, value) in [
            memory,
            ("noinline", 0),
            ("nounwind", 0),
            ("willreturn", 0),
            ("nofree", 0),
            ("nosync", 0),
        ] {
            function.add_attribute(FUNCTION_INDEX, flow.attribute(name, value));
        }
        let [entry, body] = ["entry", "body"].map(|name| flow.label(name, &()));
        flow.enter(&entry);
        flow.goto(&body, &());
        let parameters = Vec::from_iter(function.parameters());
        let (starts, rest) = parameters.split_at(self.kernel.streams.len());
        let (operands, arguments) = rest.split_at(self.operands.len());
        let (code, choice) =
            (&self.kernel.code, Choice { variant: self.variant, length: Length::default() });
        let widener =
            Widener::new(code, starts.to_vec(), self.backwards, entry.block.terminator(), choice);
        for expr in code.exprs.closure(self.roots) {
            if let Op::Argument(number) = code.exprs[expr].op {
                widener.assume(expr, arguments[number]);
            }
        }
        widener.flow.enter(&body);
        define(widener, operands);
    }
}

fn is_inherited(attribute: Attribute) -> bool {
    let is_listed = |(key, _): (String, _)| {
        TARGET_ATTRIBUTES.iter().chain(STRING_ATTRIBUTES).any(|prefix| key.starts_with(prefix))
    };
    attribute.as_pair().map_or_else(|| attribute.is_among(BUILT_IN_ATTRIBUTES), is_listed)
}
