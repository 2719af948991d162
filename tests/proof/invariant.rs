//! Loop invariants to try: each gives one phi of the target in terms of the source's.

use crate::common::prover::ir::{Block, Element, Instruction, Operand, Type};
use crate::common::prover::lane::Lane;
use crate::common::prover::machine::{Machine, Value};
use crate::common::prover::term::Term;

#[derive(Clone, Copy)]
pub struct Invariant<'a> {
    /// The source's loop header.
    pub header: &'a Block<'a>,
    /// The target's phi.
    pub phi: &'a str,
    relation: Relation<'a>,
}

#[derive(Clone, Copy)]
enum Relation<'a> {
    /// `new = old`
    Same(&'a str),
    /// `new = ~old`
    Complement(&'a str),
    /// `new = sext old`, at this width.
    Extended(&'a str, u32),
    /// `new = old + terms * iterations to go`, if each takes the exit test `step` nearer to equality.
    Ahead { old: &'a str, exit: &'a Instruction<'a>, step: i128, terms: i128 },
    /// `new` is the sum of all vector phis with lanes of its width, across lanes if it is a scalar.
    Total(Type),
}

/// The invariants that might describe `phi`, the likeliest first.
pub fn candidates<'a>(
    header: &'a Block<'a>,
    phi: &'a Instruction<'a>,
) -> impl Iterator<Item = Invariant<'a>> {
    let ty = phi.types[0];
    let mut alike: Vec<_> =
        header.phis.iter().filter(|old| old.types[0] == ty).map(|old| old.name).collect();
    alike.sort_by_key(|old| !phi.name.starts_with(old));
    let exit =
        header.terminator().operands.first().and_then(|condition| header.definition(condition));
    let steps = header.body.iter().filter_map(|it| match (it.opcode, &it.operands[..]) {
        ("add", [_, Operand::Constant(step, Type { lanes: 1, .. })]) => match step[0] {
            Element::Bits(step) if (step as i128).unsigned_abs().is_power_of_two() => {
                Some(step as i128)
            }
            _ => None,
        },
        _ => None,
    });
    let counts = header.body.iter().filter(|it| it.opcode == "zext").count();
    let mut relations = Vec::new();
    for old in alike {
        relations.extend([Relation::Same(old), Relation::Complement(old)]);
        if let Some(exit) = exit.filter(|exit| exit.opcode == "icmp") {
            let steps = steps.clone().flat_map(|step| [step, -step]);
            for step in steps {
                relations.extend((1..).take(counts).map(|terms| Relation::Ahead {
                    old,
                    exit,
                    step,
                    terms,
                }));
            }
        }
    }
    let masks = header.phis.iter().filter(|old| old.types[0] == Type { width: 1, ..ty });
    relations.extend(masks.map(|old| Relation::Extended(old.name, ty.width)));
    relations.push(Relation::Total(ty));
    relations.into_iter().map(move |relation| Invariant { header, phi: phi.name, relation })
}

impl<'a> Invariant<'a> {
    /// What the target's phi has to refine, given the source at the top of the loop.
    pub fn expected(&self, source: &Machine<'a>) -> Value {
        match self.relation {
            Relation::Same(old) => source.values[old].clone(),
            Relation::Complement(old) => {
                source.values[old].iter().map(|lane| lane.map(|bits| !bits)).collect()
            }
            Relation::Extended(old, width) => {
                let extend = |lane: &Lane| lane.map(|bit| bit.resize(width, true));
                source.values[old].iter().map(extend).collect()
            }
            Relation::Ahead { old, exit, step, terms } => {
                let mut ahead = source.clone();
                ahead.run(self.header);
                let [a, b] = [0, 1].map(|side| ahead.read(&exit.operands[side]).remove(0));
                let gap = a.zip(&b, |a, b| if step > 0 { b - a } else { a - b });
                // A loop that steps over its end never leaves, so nothing is asked of its count.
                let endless = !(gap.bits.clone() & gap.bits.like(step.abs() - 1)).is(0);
                let further = gap
                    .map(|gap| gap.binary("bvlshr", &gap.like(step.abs().ilog2().into())))
                    .poison_if(endless);
                let add = |lane: &Lane| {
                    lane.zip(&further, |count, further| {
                        let to_go = count.like(1) + further.resize(count.width(), false);
                        to_go.binary("bvmul", &count.like(terms)) + count
                    })
                };
                source.values[old].iter().map(add).collect()
            }
            Relation::Total(Type { lanes, width }) => {
                let is_counter =
                    |phi: &&Instruction| phi.types[0].lanes > 1 && phi.types[0].width == width;
                let counters = self.header.phis.iter().filter(is_counter);
                let mut sums = vec![Lane::defined(Term::number(0, width)); lanes];
                for (n, lane) in counters.flat_map(|phi| &source.values[phi.name]).enumerate() {
                    sums[n % lanes] = sums[n % lanes].zip(lane, |a, b| a + b);
                }
                sums
            }
        }
    }
}
