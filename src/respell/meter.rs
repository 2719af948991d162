//! Measures one function, or slices of it, with the target's own code generator.

use super::budget::Budget;
use super::emit::{Edit, Emitter};
use super::lift::Lifted;
use super::price::{Pricer, Stop};
use super::rules::{Conversion, Kind, Number};
use super::slice::Slice;
use super::split::Cut;
use crate::cost::Cost;
use crate::llvm::{Builder, Function, Value};
use crate::policy::SLICE_SAVING;
use crate::probe::{Copier, Probe, Prober, StandIns};
use crate::region::{Binary, Cast, Op, Predicate, Region, Type};
use std::collections::HashMap;

pub struct Meter<'a> {
    prober: Prober<'a>,
    function: Function<'a>,
    lifted: &'a Lifted<'a>,
    stand_ins: StandIns<'a>,
    /// The function's instructions.
    pub size: usize,
    native: HashMap<Kind, bool>,
    conversions: HashMap<Conversion, Option<u64>>,
}

impl<'a> Meter<'a> {
    pub fn new(
        prober: Prober<'a>,
        function: Function<'a>,
        lifted: &'a Lifted,
    ) -> Result<Self, Stop> {
        let stand_ins = prober.stand_ins()?;
        let size = function.instructions().count();
        let (native, conversions) = Default::default();
        Ok(Self { prober, function, lifted, stand_ins, size, native, conversions })
    }

    /// A pricer for the candidates of `cut`, which pays for its probes out of `budget`.
    pub fn pricer<'b>(
        &'b mut self,
        cut: &'b Cut,
        budget: &'b Budget,
    ) -> Result<impl Pricer + use<'a, 'b>, Stop> {
        budget.may_search()?;
        let read = cut.region.ids().filter(|&id| cut.region[id].op != Op::Input);
        let mut instructions = read.filter_map(|id| self.lifted.instruction(cut.origin(id)));
        if instructions.any(|inst| self.stand_ins.contains(&inst)) {
            let why = "it touches an operation that the back end cannot safely be shown";
            return Err(Stop::Unpriced(why.into()));
        }
        Ok(RegionPricer { meter: self, budget, cut, slice: None })
    }

    /// A probe of `slice`, or else of the whole function, with `edits` made.
    pub fn probe(&self, slice: Option<&Slice>, edits: &[Edit]) -> Result<Probe, Stop> {
        let scratch = match slice {
            Some(slice) => self.prober.procedure(&slice.parameter_types()),
            None => self.prober.like(),
        };
        {
            let mut copier = Copier::new(&scratch);
            match slice {
                Some(slice) => slice.copy(&mut copier, &self.stand_ins),
                None => copier.copy_function(self.function, &self.stand_ins),
            }
            let mut emitter = Emitter::new(&scratch.body);
            edits.iter().for_each(|edit| emitter.apply_to_copy(self.lifted, edit, &mut copier));
        }
        Ok(self.prober.finish(scratch)?)
    }

    pub fn measure(&mut self, probe: &Probe) -> Result<Cost, Stop> {
        Ok(Cost::of(self.prober.compile(probe)?))
    }

    /// Whether `new` takes more bytes than `old`. Fewer instructions can still be longer ones, or
    /// need more constants.
    pub fn grows(&mut self, old: &Probe, new: &Probe) -> bool {
        let [old, new] = [old, new].map(|probe| self.prober.assemble(probe));
        old.zip(new).is_none_or(|(old, new)| new.code > old.code || new.all > old.all)
    }

    /// The length of a loop that does nothing but apply `op`, a compare, min or max, to operands
    /// like those of `kind`.
    fn length_alone(&mut self, op: &Op, kind: &Kind) -> Option<u64> {
        let ty = kind.operand;
        self.loop_length(ty, |copier, x, invariant| {
            let builder = &copier.builder;
            let bound = if kind.has_constant { builder.splat(ty, 5) } else { invariant };
            Some(match *op {
                Op::ICmp { predicate, .. } => {
                    builder.cast(Cast::SExt, builder.icmp(predicate, x, bound), ty)
                }
                _ => builder.binary(op.binary()?, x, bound),
            })
        })
    }

    /// The instructions that the canonical form of a conversion adds to a loop with one compare.
    fn conversion_length(&mut self, Conversion { number, data }: Conversion) -> Option<u64> {
        let word = Type::int(data.fixed_lanes()?);
        let own = self.loop_length(data, |copier, x, invariant| {
            let builder = &copier.builder;
            let bits = || builder.cast(Cast::Bit, builder.icmp(Predicate::EQ, x, invariant), word);
            let result = match number {
                Number::Bits | Number::AnyAll => bits(),
                Number::Count => builder.intrinsic("ctpop", &[bits()]),
                Number::FirstLane => {
                    builder.intrinsic("cttz", &[bits(), builder.splat(Type::int(1), 0)])
                }
                Number::Unpacked => {
                    let bits = copier.source(builder.ty(word));
                    let mask = builder.cast(Cast::Bit, bits, data.with_bits(1));
                    return Some(builder.select(mask, x, invariant));
                }
            };
            Some(builder.cast(Cast::ZExt, result, Type::int(word.bits().max(32))))
        })?;
        let op = Op::icmp(Predicate::EQ);
        let equality = Kind { op: op.clone(), ty: data, operand: data, has_constant: false };
        Some(own.saturating_sub(self.length_alone(&op, &equality)?))
    }

    /// The length of a loop that stores what `work` makes of a fresh `ty` and an invariant one.
    fn loop_length(
        &mut self,
        ty: Type,
        work: impl for<'ir> FnOnce(&Copier<'ir>, Value<'ir>, Value<'ir>) -> Option<Value<'ir>>,
    ) -> Option<u64> {
        let vector = Builder::new(self.function).ty(ty);
        let scratch = self.prober.procedure(&[vector; 2]);
        {
            let copier = Copier::new(&scratch);
            let (builder, function) = (&copier.builder, copier.function);
            let invariants: Vec<_> = function.parameters().collect();
            let [entry, body] = [function.append_block(), function.append_block()];
            builder.append_to(entry);
            builder.jump(body);

            builder.append_to(body);
            let x = builder.binary(Binary::Add, copier.source(vector), invariants[0]);
            copier.sink(work(&copier, x, invariants[1])?);
            builder.jump(body);
        }
        let probe = self.prober.finish(scratch).ok()?;
        Some(self.measure(&probe).ok()?.in_loops)
    }
}

struct RegionPricer<'a, 'b> {
    meter: &'b mut Meter<'a>,
    budget: &'b Budget,
    cut: &'b Cut,
    /// Made when it is first needed, as many searches price nothing.
    slice: Option<Slice<'b>>,
}

impl Pricer for RegionPricer<'_, '_> {
    fn price(&mut self, region: &Region) -> Result<Cost, Stop> {
        let Self { meter, budget, cut, slice } = self;
        budget.may_search()?;
        if slice.is_none() && meter.size > cut.region.len() + SLICE_SAVING {
            *slice = Some(Slice::new(meter.lifted, cut));
        }
        let probe = meter.probe(slice.as_ref(), &[Edit { cut, region }])?;
        let cost = meter.measure(&probe)?;
        budget.pay_for_search(probe, cost.instructions);
        Ok(cost)
    }

    fn is_native(&mut self, kind: &Kind) -> bool {
        let is_ordering = kind.op.is_min_max() || matches!(kind.op, Op::ICmp { .. });
        if !is_ordering || !kind.operand.is_vector() || kind.operand.bits() < 8 {
            return false;
        }
        if let Some(&known) = self.meter.native.get(kind) {
            return known;
        }
        let equality = Op::icmp(Predicate::EQ);
        let is_native = kind.op == equality || {
            let [own, least] = [&kind.op, &equality].map(|op| self.meter.length_alone(op, kind));
            own.zip(least).is_some_and(|(own, least)| own <= least)
        };
        self.meter.native.insert(kind.clone(), is_native);
        is_native
    }

    fn conversion_length(&mut self, conversion: Conversion) -> Option<u64> {
        if let Some(&known) = self.meter.conversions.get(&conversion) {
            return known;
        }
        let length = self.meter.conversion_length(conversion);
        self.meter.conversions.insert(conversion, length);
        length
    }
}
