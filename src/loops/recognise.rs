//! Decides whether a loop's whole work is a lane-wise comparison and a use of its mask.
//!
//! ```c
//! for (i = 0; i < n; i++)        // an induction, and an exit that counts iterations
//!   if (a[i] > k) above++;       // the mask `load(a) > k`, used by a count
//! ```

use super::Refusal;
use super::bits::{Bit, Bits};
use super::control::{Control, read_control};
use super::expr::{Access, Expr, Op};
use super::read::{Array, Code, Reader};
use super::recipe::{Recipe, Work, most_iterations};
use super::sweep::{Sweep, Write};
use super::uses::pack::{self, Bitmap, Update, Word};
use super::uses::search::Search;
use super::uses::store::Store;
use super::uses::{count, flag};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode};
use crate::policy::{LARGEST_LOOP, NEAR_UNROLL};

pub fn recognise<'ir>(host: &'ir Host, of: Loop<'ir>) -> Result<Recipe<'ir>, Refusal> {
    let blocks = host.loop_blocks(of);
    let store = sole_store(&blocks)?;
    let mut reader = Reader::new(host, Some(of), blocks.clone());
    let control = read_control(host, of, &blocks, &mut reader)?;
    if control.limits.is_empty() && control.last.is_none() {
        return Err("it has no bound that is known on entry");
    }
    let latch = of.latch().expect("its control flow has been read");
    let mut parts = Parts {
        host,
        of,
        reader,
        control,
        phis: Vec::new(),
        carried: Vec::new(),
        group: 0,
        loads_while: None,
    };

    let mut inductions = Vec::new();
    for phi in of.header().phis() {
        match host.affine(of, *phi) {
            Some(affine) => {
                inductions.push((phi, affine.step));
                parts.reader.limits.extend(affine.limit);
            }
            None => {
                let next = phi.incoming_from(latch).expect("the latch is a predecessor");
                if phi.ty().describe().bits() == 0 {
                    return Err("it carries a value that is not a number");
                }
                parts.phis.push((phi, parts.reader.read(*phi)?, parts.reader.read(next)?));
            }
        }
    }
    let written = store.map(|store| parts.written(store)).transpose()?;
    parts.group = parts.group()?;
    parts.resolve_carried()?;
    let work = match (parts.control.exits.is_empty(), written) {
        (false, None) if parts.phis.is_empty() => Work::Search(parts.search()?),
        (false, _) => return Err("it both leaves early and has a result or a store"),
        (true, None) if parts.has_guarded_load() => {
            Work::Search(parts.short_circuit().ok_or(GUARDED)?)
        }
        (true, None) => parts.sweep(None).or_else(|why| parts.words().ok_or(why))?,
        (true, Some(written)) => parts.sweep(Some(written))?,
    };
    parts.check_loads(&work, store, &blocks)?;

    let Parts { reader, control, phis, carried, group, loads_while, .. } = parts;
    let (limits, last) = ([control.limits, reader.limits].concat(), control.last);
    let results = phis.into_iter().map(|phi| phi.0).collect();
    Ok(Recipe {
        code: reader.code,
        work,
        group,
        limits,
        last,
        inductions,
        carried,
        loads_while,
        results,
    })
}

/// The loop's store, if it has one. It may have no other side effect.
fn sole_store<'ir>(blocks: &[BasicBlock<'ir>]) -> Result<Option<Instruction<'ir>>, Refusal> {
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    if instructions().nth(LARGEST_LOOP).is_some() {
        return Err("it is too large");
    }
    let mut effects = instructions().filter(|inst| inst.has_side_effects() && !inst.is_hint());
    match (effects.next(), effects.next()) {
        (first, None) if first.is_none_or(|inst| inst.opcode() == Opcode::LLVMStore) => Ok(first),
        _ => Err("it has side effects"),
    }
}

/// What has been read of a loop so far.
struct Parts<'ir> {
    host: &'ir Host,
    of: Loop<'ir>,
    reader: Reader<'ir>,
    control: Control<'ir>,
    /// The phis that are still to be explained, each with its own expression and its next value.
    phis: Vec<(Instruction<'ir>, Expr, Expr)>,
    carried: Vec<(Instruction<'ir>, Expr)>,
    group: i64,
    loads_while: Option<(Instruction<'ir>, bool)>,
}

impl<'ir> Parts<'ir> {
    /// A store to `words[i / size]`, of which the loop sets a bit in each iteration.
    fn bit_by_bit(&mut self, store: Instruction<'ir>) -> Option<Bitmap> {
        let (ty, pointer) = (store.operand(0).ty().describe(), store.operand(1));
        (ty.is_int() && !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64)).then_some(())?;
        let start = self.host.staircase(self.of, pointer, ty.bits() / 8, ty.bits())?;
        let mut before = store.block().instructions().take_while(|&inst| inst != store);
        let old = before.find(|inst| {
            inst.opcode() == Opcode::LLVMLoad
                && inst.operand(0) == pointer
                && inst.ty() == store.operand(0).ty()
        })?;
        let alignment = store.plain_alignment()?.min(old.plain_alignment()?).min(ty.bits() / 8);
        let old = self.reader.read_as_carried(old);
        let value = self.reader.read(store.operand(0)).ok()?;
        let Code { exprs, arrays } = &mut self.reader.code;
        arrays.push(Array { start, stride: 0, pointer, alignment });
        let to = Access { array: arrays.len() - 1, offset: 0 };
        Bitmap::bit_by_bit(
            exprs,
            Store { mask: self.control.masks[&store.block()], value, to },
            old,
        )
    }

    fn written(&mut self, store: Instruction<'ir>) -> Result<Write, Refusal> {
        if let Some(bitmap) = self.bit_by_bit(store) {
            return Ok(Write::Bitmap(bitmap));
        }
        let ty = store.operand(0).ty().describe();
        if ty.is_vector() {
            return Err("it is vector code already");
        }
        let to = self.reader.access(store, store.operand(1), ty)?;
        match self.reader.code.arrays[to.array].stride {
            0 => return Err("it keeps a result in memory"),
            stride if stride.unsigned_abs() != u64::from(ty.bits() / 8) => return Err(STRIDED),
            _ => {}
        }
        let (mask, value) =
            (self.control.masks[&store.block()], self.reader.read(store.operand(0))?);
        let exprs = &mut self.reader.code.exprs;
        // The value is computed apart from the mask, and two freezes need not agree.
        if exprs
            .closure(&[value])
            .into_iter()
            .any(|part| exprs[part].op == Op::Named("freeze") && exprs[part].loads)
        {
            return Err("it stores a frozen value");
        }
        if exprs.as_constant(mask) != Some(-1) {
            return Ok(Write::Conditional(Store { mask, value, to }));
        }
        let word = Word::recognise(exprs, &mut Bits::default(), value).filter(Word::is_full);
        Ok(Write::Bitmap(Bitmap {
            word: word.ok_or("it stores for every element")?,
            to,
            update: Update::Replace,
        }))
    }

    fn group(&self) -> Result<i64, Refusal> {
        let Code { exprs, arrays } = &self.reader.code;
        let loads = exprs.loads(&Vec::from_iter(self.reader.loads.iter().map(|load| load.0)));
        let pace = |&(Access { array, .. }, bytes): &_| {
            Some(arrays[array].stride)
                .filter(|stride| stride % bytes == 0)
                .map(|stride| stride / bytes)
        };
        let group = pace(loads.first().ok_or("it compares no array")?);
        let is_steady = |group: &i64| group.unsigned_abs().is_power_of_two() && group.abs() <= 64;
        group
            .filter(|group| is_steady(group) && loads.iter().all(|load| pace(load) == Some(*group)))
            .ok_or(STRIDED)
    }

    /// Reads `previous = phi(…, a[i])` as `a[i - 1]`, which it is from the second iteration on.
    fn resolve_carried(&mut self) -> Result<(), Refusal> {
        let exprs = &mut self.reader.code.exprs;
        while let Some(index) =
            self.phis.iter().position(|phi| !exprs[phi.2].recurs && exprs[phi.2].loads)
        {
            let (phi, leaf, next) = self.phis.remove(index);
            if !self.reader.limits.is_empty() || !self.carried.is_empty() {
                return Err("it carries too much from one iteration to the next");
            }
            let previous = exprs.shift(next, -self.group);
            for root in self.phis.iter_mut().map(|phi| &mut phi.2).chain(&mut self.control.exits) {
                *root = exprs.rebuild(*root, 0, |_, own| if own == leaf { previous } else { own });
            }
            self.carried.push((phi, previous));
        }
        Ok(())
    }

    fn search(&mut self) -> Result<Search, Refusal> {
        let exprs = &mut self.reader.code.exprs;
        if self.group.abs() > NEAR_UNROLL.into() {
            return Err("it takes many elements at a time already");
        }
        if self.control.has_guarded_exit {
            return Err(GUARDED);
        }
        let exits = exprs.reroll(&self.control.exits, self.group).ok_or(STRIDED)?;
        Ok(Search { mask: exprs.any(&exits), exits })
    }

    fn is_certain(&self, load: Expr) -> bool {
        let always_runs =
            |block| self.reader.code.exprs.as_constant(self.control.masks[&block]) == Some(-1);
        self.reader.loads.iter().any(|own| own.0 == load && always_runs(own.1.block()))
    }

    fn has_guarded_load(&self) -> bool {
        self.reader.loads.iter().any(|load| !self.is_certain(load.0))
    }

    /// `ok = ok && a[i] < k` loads only until its flag changes, so it is a search for that change.
    fn short_circuit(&mut self) -> Option<Search> {
        let &[(phi, leaf, next)] = &self.phis[..] else {
            return None;
        };
        let exprs = &mut self.reader.code.exprs;
        let guard = self.control.masks[&self.reader.loads.last()?.1.block()];
        let flag = exprs[leaf].ty.is_mask().then_some(guard == leaf)?;
        let before = exprs.truth(flag);
        let mut unchanged =
            |expr| exprs.rebuild(expr, 0, |_, own| if own == leaf { before } else { own });
        for block in self.host.loop_blocks(self.of) {
            self.control.masks.entry(block).and_modify(|mask| *mask = unchanged(*mask));
        }
        let next = unchanged(next);
        let changes = if flag { exprs.not(next) } else { next };
        self.control.exits = exprs.alternatives(changes);
        // The source does not branch on the last element's test, so that may be poison.
        let Search { exits, mask } = self.search().ok()?;
        self.loads_while = Some((phi, flag));
        let exits = exits.into_iter().map(|exit| self.reader.code.exprs.freeze(exit)).collect();
        Some(Search { exits, mask })
    }

    fn sweep(&mut self, write: Option<Write>) -> Result<Work, Refusal> {
        let (exprs, group) = (&mut self.reader.code.exprs, self.group);
        let reduction = |&(_, phi, next): &(_, Expr, Expr)| {
            // A flag's steps overlap, and would see what a store has written.
            count::recognise(exprs, phi, next, group)
                .or_else(|| flag::recognise(exprs, phi, next, group).filter(|_| write.is_none()))
        };
        let reductions = self.phis.iter().map(reduction).collect::<Option<Vec<_>>>();
        let reductions =
            reductions.ok_or("it has a result that is not a count, a flag or a bitmap")?;
        let elements = match &write {
            None if reductions.is_empty() => return Err("it has no result"),
            None => group,
            Some(_) if !self.carried.is_empty() => {
                return Err("it carries too much from one iteration to the next");
            }
            Some(Write::Bitmap(Bitmap { word, update: Update::Replace, .. })) => {
                i64::from(word.size())
            }
            Some(Write::Bitmap(_)) => 1,
            Some(Write::Conditional(store)) => {
                self.reader.code.arrays[store.to.array].stride.signum()
            }
        };
        if let Some(Write::Bitmap(bitmap)) = &write
            && self.reader.code.arrays[bitmap.to.array].stride < 0
        {
            return Err(STRIDED);
        }
        (elements == group).then_some(Work::Sweep(Sweep { reductions, write })).ok_or(STRIDED)
    }

    /// A loop that fills a word has as many iterations as it has bits, unless it is known to have fewer.
    fn words(&mut self) -> Option<Work> {
        let Self { host, of, control, group, .. } = self;
        let mut phis = Vec::new();
        for &(phi, leaf, next) in &self.phis {
            let start = phi
                .operands()
                .find_map(|start| start.as_int())
                .filter(|_| phi.operands().count() == 2)?;
            let exprs = &mut self.reader.code.exprs;
            exprs.as_constant(next).is_none().then_some(())?;
            phis.push([leaf, exprs.constant(exprs[leaf].ty, start), next]);
        }
        let exprs = &mut self.reader.code.exprs;
        let bits = phis.iter().map(|phi| exprs[phi[0]].ty.bits()).max()?;
        let most = most_iterations(host, *of, &control.limits, control.last);
        let trips = most.min(u64::from(bits) / group.unsigned_abs()) as i64;
        // Most loops that get here are hashes, whose first iteration already fills the word.
        let mut bits = Bits::default();
        let size = exprs.closure(&Vec::from_iter(phis.iter().map(|phi| phi[2]))).len();
        (size * trips as usize * phis.len() <= 4 * LARGEST_LOOP).then_some(())?;
        for first in pack::unroll(exprs, &phis, 1, *group) {
            let unknown =
                bits.of(exprs, first).into_iter().filter(|bit| matches!(bit, Bit::Of(..)));
            (unknown.count() as i64 <= group.abs()).then_some(())?;
        }
        let values = pack::unroll(exprs, &phis, trips, *group);
        let result = |value| match exprs.as_constant(value) {
            Some(_) => Some(Err(value)),
            None => Word::recognise(exprs, &mut bits, value).map(Ok),
        };
        let results = values.into_iter().map(result).collect::<Option<_>>()?;
        self.carried.is_empty().then_some(Work::Words { trips, results })
    }

    /// Vector code loads every element, so the source must too; and before it stores.
    fn check_loads(
        &self,
        work: &Work,
        store: Option<Instruction<'ir>>,
        blocks: &[BasicBlock<'ir>],
    ) -> Result<(), Refusal> {
        let Reader { loads, code, .. } = &self.reader;
        let is_loaded = |expr, before| {
            loads.iter().any(|own| own.0 == expr && self.host.dominates(own.1.block(), before))
        };
        let masks = code.exprs.closure(&work.masks());
        for &(expr, _) in loads.iter().filter(|load| !self.is_certain(load.0)) {
            let is_only_stored =
                matches!(work, Work::Sweep(Sweep { write: Some(Write::Conditional(_)), .. }))
                    && matches!(code.exprs[expr].op, Op::Load(_))
                    && !masks.contains(&expr);
            if !store.is_some_and(|store| is_only_stored && is_loaded(expr, store.block())) {
                return Err(GUARDED);
            }
        }
        let mut later = blocks
            .iter()
            .flat_map(|block| block.instructions())
            .skip_while(|&inst| Some(inst) != store);
        match later.any(|inst| loads.iter().any(|load| load.1 == inst)) {
            true => Err("it loads after it stores"),
            false => Ok(()),
        }
    }
}

const GUARDED: Refusal = "it has a load that only some iterations reach";
const STRIDED: Refusal = "it does not visit its arrays element by element, in one direction";
