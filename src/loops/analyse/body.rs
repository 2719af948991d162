//! Reads a whole innermost loop as straight-line code, with masks in place of its branches.
//!
//! ```c
//! for (i = 0; i < n; i++)    // an induction, and an exit that counts iterations
//!   if (a[i] > k) above++;   // a result: above' = select(load(a) > k, above + 1, above)
//! ```

use super::access::{Accesses, Load, Safety, Store};
use super::control::{Control, read_control};
use super::read::{Origin, Reader};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Scev};
use crate::loops::expr::{Access, Code, Expr, Op};
use crate::loops::refusal::{Outcome, SHORT, require};
use crate::policy::LARGEST_LOOP;

#[derive(Clone)]
pub struct Body<'ir> {
    pub host: &'ir Host,
    pub lp: Loop<'ir>,
    pub code: Code<'ir>,
    /// One for each of the code's arrays.
    pub origins: Vec<Origin<'ir>>,
    pub accesses: Accesses<'ir>,
    /// More than one if it is unrolled, and negative if it goes backwards.
    pub elements_per_iteration: i64,
    /// These two are as in [`Control`].
    pub limits: Vec<Scev<'ir>>,
    pub last: Option<Scev<'ir>>,
    /// Each phi of the header is in one of these three.
    pub inductions: Vec<Induction<'ir>>,
    pub carried: Option<Carried<'ir>>,
    pub results: Vec<Recurrence<'ir>>,
}

#[derive(Clone, Copy)]
pub struct Induction<'ir> {
    pub phi: Instruction<'ir>,
    pub step: i64,
}

/// A phi that holds something of the previous iteration's elements.
#[derive(Clone, Copy)]
pub struct Carried<'ir> {
    pub phi: Instruction<'ir>,
    /// Its value from the second iteration on, in terms of loads.
    pub value: Expr,
}

/// A phi whose `next` value is computed from its `current` one.
#[derive(Clone, Copy)]
pub struct Recurrence<'ir> {
    pub phi: Instruction<'ir>,
    pub current: Expr,
    pub next: Expr,
}

pub const CARRIES_TOO_MUCH: &str = "it carries too much from one iteration to the next";

impl<'ir> Body<'ir> {
    /// `None` if it is too large, can leave early, or does anything but load, compute and store once.
    pub fn read(host: &'ir Host, lp: Loop<'ir>) -> Option<Self> {
        let blocks = host.loop_blocks(lp);
        let store = sole_store(&blocks)?;
        let mut reader = Reader::new(host, Some(lp), blocks.clone());
        let control = read_control(host, lp, &blocks, &mut reader)?;
        let is_bounded = !control.limits.is_empty() || control.last.is_some();
        is_bounded.then_some(())?;

        let latch = lp.latch().expect("its control flow has been read");
        let (mut inductions, mut results) = (Vec::new(), Vec::new());
        for phi in lp.header().phis() {
            if let Some(affine) = host.affine(lp, *phi) {
                inductions.push(Induction { phi, step: affine.step });
                reader.limits.extend(affine.limit);
                continue;
            }
            (phi.ty().describe().bits() > 0).then_some(())?;
            let next = phi.incoming_from(latch).expect("the latch is a predecessor");
            results.push(Recurrence { phi, current: reader.read(*phi)?, next: reader.read(next)? });
        }
        let store = match store {
            Some(inst) => Some(read_store(host, lp, &mut reader, &control, inst)?),
            None => None,
        };

        let Reader { code, origins, loads, limits: wrap_limits, .. } = reader;
        let load = |(expr, inst): (_, Instruction<'ir>)| Load {
            inst,
            expr,
            guard: control.masks[&inst.block()],
        };
        let accesses = Accesses { loads: loads.into_iter().map(load).collect(), store };
        check_order(&blocks, &accesses)?;
        let Control { limits, last, .. } = control;
        let may_wrap = !wrap_limits.is_empty();
        let mut body = Self {
            host,
            lp,
            elements_per_iteration: elements_per_iteration(&code, &origins, &accesses)?,
            code,
            origins,
            accesses,
            limits: [limits, wrap_limits].concat(),
            last,
            inductions,
            carried: None,
            results,
        };
        body.resolve_carried(may_wrap)?;
        Some(body)
    }

    /// The most iterations that vector code could get.
    pub fn most_iterations(&self) -> u64 {
        let most = |count: Scev| self.host.maximum(self.lp, count);
        let with_last = self.last.map(|last| most(last).saturating_add(1));
        self.limits.iter().copied().map(most).chain(with_last).min().unwrap_or(u64::MAX)
    }

    /// Refuses a loop that can never have `least` elements.
    pub fn check_length(&self, least: u64) -> Outcome<'ir, ()> {
        let most =
            self.most_iterations().saturating_mul(self.elements_per_iteration.unsigned_abs());
        require(most >= least, SHORT)
    }

    /// Refuses unless vector code may perform each load for every element.
    pub fn check_loads(&self) -> Outcome<'ir, ()> {
        self.accesses.check(self.host, &self.code.exprs, |_| Safety::Always)
    }

    /// Reads `previous = phi(…, a[i])` as `a[i - 1]`, which it is not if the index has wrapped.
    fn resolve_carried(&mut self, may_wrap: bool) -> Option<()> {
        let exprs = &mut self.code.exprs;
        while let Some(index) = self
            .results
            .iter()
            .position(|result| !exprs[result.next].recurs && exprs[result.next].loads)
        {
            let Recurrence { phi, current, next } = self.results.remove(index);
            (!may_wrap && self.carried.is_none()).then_some(())?;
            let value = exprs.shift(next, -self.elements_per_iteration);
            for result in &mut self.results {
                result.next = exprs.replace(result.next, current, value);
            }
            self.carried = Some(Carried { phi, value });
        }
        Some(())
    }
}

/// The loop's store, if it has one. It may have no other side effect.
fn sole_store<'ir>(blocks: &[BasicBlock<'ir>]) -> Option<Option<Instruction<'ir>>> {
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    instructions().nth(LARGEST_LOOP).is_none().then_some(())?;
    let mut effects = instructions().filter(|inst| inst.has_side_effects() && !inst.is_hint());
    let first = effects.next();
    let is_store = first.is_none_or(|inst| inst.opcode() == Opcode::LLVMStore);
    (is_store && effects.next().is_none()).then_some(first)
}

fn read_store<'ir>(
    host: &'ir Host,
    lp: Loop<'ir>,
    reader: &mut Reader<'ir>,
    control: &Control<'ir>,
    inst: Instruction<'ir>,
) -> Option<Store<'ir>> {
    let (guard, ty) = (control.masks[&inst.block()], inst.operand(0).ty().describe());
    (!ty.is_vector()).then_some(())?;
    if let Some((old, origin, alignment)) = word_update(host, lp, inst) {
        let old_word = Some(reader.read_as_carried(old));
        let value = reader.read(inst.operand(0))?;
        let to = reader.add_array(origin, alignment);
        return Some(Store { inst, guard, value, to, old_word });
    }
    let to = reader.access(inst, inst.operand(1), ty)?;
    let stride = reader.origins[to.array].stride;
    (stride.unsigned_abs() == u64::from(ty.bits() / 8)).then_some(())?;
    let value = reader.read(inst.operand(0))?;
    // The value is computed apart from the mask, and two freezes need not agree.
    let exprs = &reader.code.exprs;
    let is_frozen = |part: Expr| exprs[part].op == Op::Named("freeze") && exprs[part].loads;
    if exprs.closure(&[value]).into_iter().any(is_frozen) {
        return None;
    }
    Some(Store { inst, guard, value, to, old_word: None })
}

/// If `store` goes to `words[i / bits]`, the load of the old word, where the words are, and their alignment.
fn word_update<'ir>(
    host: &'ir Host,
    lp: Loop<'ir>,
    store: Instruction<'ir>,
) -> Option<(Instruction<'ir>, Origin<'ir>, u32)> {
    let (ty, pointer) = (store.operand(0).ty(), store.operand(1));
    let bits = Some(ty.describe()).filter(|ty| ty.is_int())?.bits();
    matches!(bits, 8 | 16 | 32 | 64).then_some(())?;
    let start = host.base_of_divided_index(lp, pointer, bits / 8, bits)?;
    let mut before = store.block().instructions().take_while(|&inst| inst != store);
    let old = before.find(|inst| {
        inst.opcode() == Opcode::LLVMLoad && inst.operand(0) == pointer && inst.ty() == ty
    })?;
    let alignment = store.plain_alignment()?.min(old.plain_alignment()?).min(bits / 8);
    Some((old, Origin { start, stride: 0, pointer }, alignment))
}

/// A step does all of its loads before its store, so the source must too.
fn check_order<'ir>(blocks: &[BasicBlock<'ir>], accesses: &Accesses<'ir>) -> Option<()> {
    let store = accesses.store.map(|store| store.inst);
    let all = blocks.iter().flat_map(|block| block.instructions());
    let mut later = all.skip_while(|&inst| Some(inst) != store);
    let is_load = |inst| accesses.loads.iter().any(|load| load.inst == inst);
    (!later.any(is_load)).then_some(())
}

/// Every array has to move on by the same number of its own elements.
fn elements_per_iteration(code: &Code, origins: &[Origin], accesses: &Accesses) -> Option<i64> {
    let loads = code.exprs.loads(&Vec::from_iter(accesses.loads.iter().map(|load| load.expr)));
    let elements = |&(Access { array, .. }, bytes): &_| {
        let stride = origins[array].stride;
        (stride % bytes == 0).then_some(stride / bytes)
    };
    let first = elements(loads.first()?)?;
    let is_steady = first.unsigned_abs().is_power_of_two() && first.abs() <= 64;
    (is_steady && loads.iter().all(|load| elements(load) == Some(first))).then_some(())?;
    Some(first)
}
