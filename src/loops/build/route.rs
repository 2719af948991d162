//! Accounts for many iterations of a path at once.

use super::scalar::Scalar;
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Value};
use crate::loops::analyse::path::{Checks, Pace, Path, Place, Role, Variable};
use crate::loops::expr::{Exprs, Op};
use crate::policy::VISIT_INSTRUCTIONS;
use crate::region::Binary;
use std::collections::HashSet;

/// The value of each of the header's phis.
pub type Phis<'ir> = Vec<Value<'ir>>;

/// A path, and all that is needed to take many of its iterations at once.
#[derive(Clone)]
pub struct Route<'ir> {
    pub host: &'ir Host,
    pub lp: Loop<'ir>,
    pub exprs: Exprs<'ir>,
    pub path: Path<'ir>,
    pub checks: Checks,
    /// The fewest iterations that vector code can take.
    pub least_room: u32,
    /// The elements in a register.
    pub lanes: u32,
}

impl<'ir> Route<'ir> {
    /// The fewest iterations that pay for a visit to the gate. Narrow vectors save less on each.
    pub fn least_gain(&self) -> u32 {
        let blocks = HashSet::<&BasicBlock>::from_iter(&self.path.cycle.blocks);
        let all = blocks.into_iter().flat_map(|block| block.instructions());
        let instructions = all.filter(|inst| !inst.is_hint() && inst.opcode() != Opcode::LLVMPHI);
        VISIT_INSTRUCTIONS.div_ceil(instructions.count()) as u32 * (32 / self.lanes).max(1)
    }

    /// The iteration that comes `later` than `first`, as far as `variables` go.
    pub fn iteration<'s>(
        &'s self,
        first: &Scalar<'s, 'ir>,
        variables: &[&Variable<'ir>],
        later: Value<'ir>,
    ) -> Scalar<'s, 'ir> {
        let Route { exprs, path, .. } = self;
        let phis = path.cycle.next.iter().map(|next| (next.0, first.value(next.0)));
        let cells = first.loads(|address| path.paces.is_known_as(address, Pace::INVARIANT));
        let stepped = variables.iter().filter_map(|variable| match variable.role {
            Role::Step(step) if step != 0 => Some((
                variable.current,
                first.flow.advance(first.value(variable.current), step, later),
            )),
            _ => None,
        });
        Scalar::new(first.flow, exprs, &path.cycle, phis.chain(cells).chain(stepped))
    }

    /// What `variables` are after `iterations`, of which there must be one unless they only step.
    /// `counts` has a number for each term of each count.
    pub fn after(
        &self,
        first: &Scalar<'_, 'ir>,
        variables: &[&Variable<'ir>],
        iterations: Value<'ir>,
        mut counts: &[Value<'ir>],
    ) -> Vec<Value<'ir>> {
        let flow = first.flow;
        let last = self.iteration(first, variables, flow.with(Binary::Add, iterations, -1));
        let value = |variable: &&Variable<'ir>| match &variable.role {
            &Role::Step(step) => flow.advance(first.value(variable.current), step, iterations),
            Role::Count { step, terms } => {
                let stepped = flow.advance(first.value(variable.current), *step, iterations);
                let own = counts.split_off(..terms.len()).expect("there is one for each");
                terms
                    .iter()
                    .zip(own)
                    .fold(stepped, |sum, (term, &count)| flow.advance(sum, term.1, count))
            }
            Role::Derived(_) => self.derived(&last, variable),
        };
        variables.iter().map(value).collect()
    }

    /// What `iteration` makes of a variable whose role is [`Role::Derived`].
    pub fn derived(&self, iteration: &Scalar<'_, 'ir>, variable: &Variable<'ir>) -> Value<'ir> {
        let Role::Derived(next) = variable.role else { unreachable!("it is derived") };
        let node = &self.exprs[variable.current];
        let ty = match node.op {
            Op::Phi(phi) => phi.ty(),
            Op::Memory { is_pointer: true } => iteration.flow.pointer_ty(),
            _ => iteration.flow.ty(node.ty),
        };
        iteration.value_as(next, ty)
    }

    /// Puts `values` in place: those of phis in `phis`, and those of cells in memory. Returns the stores.
    pub fn assign(
        &self,
        first: &Scalar<'_, 'ir>,
        variables: &[&Variable<'ir>],
        values: Vec<Value<'ir>>,
        phis: &mut Phis<'ir>,
    ) -> Vec<Instruction<'ir>> {
        let mut stores = Vec::new();
        for (variable, value) in variables.iter().zip(values) {
            match variable.place {
                Place::Phi(phi) => {
                    phis[self
                        .lp
                        .header()
                        .phis()
                        .position(|own| own == phi)
                        .expect("it is the header's")] = value
                }
                Place::Cell(address) => stores.extend(
                    first
                        .flow
                        .store(value, first.pointer(address), first.alignment(address))
                        .as_instruction(),
                ),
            }
        }
        stores
    }
}
