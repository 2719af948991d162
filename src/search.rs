//! Looks for the cheapest spelling of one region.
//!
//! A back end's prices are neither local nor additive, so the search is greedy over whole moves. It
//! takes one kind of node at a time, from consumers back to compares, prices what each rule proposes
//! for it, and keeps the best before going on.

use crate::cost::{Cost, Pricer, Stop};
use crate::region::{Op, Region};
use crate::rules::{Kind, Rule};

/// A form of a region, and the rules that led to it.
#[derive(Clone)]
pub struct Spelling {
    pub region: Region,
    pub rules: Vec<&'static str>,
}

#[derive(Clone, Default)]
pub struct Outcome {
    /// The price as written; `None` if nothing was priced.
    pub before: Option<Cost>,
    /// The best other spelling, whether or not it is any cheaper.
    pub best: Option<(Spelling, Cost)>,
    pub stop: Option<Stop>,
}

impl Outcome {
    pub fn winner(&self) -> Option<&Spelling> {
        let (spelling, cost) = self.best.as_ref()?;
        cost.beats(&self.before?).then_some(spelling)
    }
}

impl Spelling {
    fn of(region: &Region) -> Self {
        Self {
            region: region.clone(),
            rules: Vec::new(),
        }
    }

    fn proposals(&self, rule: &Rule, kind: &Kind) -> impl Iterator<Item = Self> + use<> {
        let mut rules = self.rules.clone();
        rules.extend(Some(rule.name).filter(|name| !self.rules.contains(name)));
        rule.propose(&self.region, kind)
            .into_iter()
            .map(move |region| Self {
                region,
                rules: rules.clone(),
            })
    }

    /// Loops first, and then from consumers back to compares: the larger change before the smaller.
    fn kinds(&self) -> Vec<Kind> {
        let mut kinds = Kind::among(&self.region, self.region.ids().rev());
        kinds.sort_by_key(|kind| !matches!(kind.op, Op::Phi(_)));
        kinds
    }

    /// Each rule's proposals for `kind`. One that brings a new compare to light is followed by that
    /// compare's own respellings, since the first step alone often gains nothing.
    fn moves(&self, rules: &[&Rule], kind: &Kind) -> Vec<Self> {
        let mut moves = Vec::new();
        for rule in rules {
            for first in self.proposals(rule, kind) {
                let mut seconds = Vec::new();
                if rule.leads_on {
                    let region = &first.region;
                    let added = region
                        .ids()
                        .skip(self.region.len())
                        .filter(|&id| region[id].op.is_compare());
                    for kind in Kind::among(region, added) {
                        let others = rules.iter().filter(|other| other.name != rule.name);
                        seconds.extend(others.flat_map(|other| first.proposals(other, &kind)));
                    }
                }
                moves.push(first);
                moves.append(&mut seconds);
            }
        }
        moves
    }
}

/// Whether any rule has anything to say about `region`.
pub fn has_moves(region: &Region, rules: &[&Rule]) -> bool {
    let kinds = Spelling::of(region).kinds();
    kinds.iter().any(|kind| {
        rules
            .iter()
            .any(|rule| !rule.propose(region, kind).is_empty())
    })
}

pub fn search(region: &Region, rules: &[&Rule], pricer: &mut impl Pricer) -> Outcome {
    let mut outcome = Outcome::default();
    outcome.stop = improve(&mut outcome, region, rules, pricer).err();
    outcome
}

fn improve(
    outcome: &mut Outcome,
    region: &Region,
    rules: &[&Rule],
    pricer: &mut impl Pricer,
) -> Result<(), Stop> {
    outcome.before = Some(pricer.price(region)?);
    let mut current = Spelling::of(region);
    let mut tried = Vec::new();
    while let Some(kind) = current
        .kinds()
        .into_iter()
        .find(|kind| !tried.contains(kind))
    {
        for spelling in current.moves(rules, &kind) {
            let cost = pricer.price(&spelling.region)?;
            if std::env::var_os("TRACE").is_some() {
                eprintln!(
                    "TRACE {:?} {:?} {:?} {} -> {} n={}",
                    spelling.rules,
                    kind.op,
                    kind.operand,
                    outcome.before.unwrap().weighted,
                    cost.weighted,
                    region.len()
                );
            }
            let is_best = match (&outcome.best, outcome.winner()) {
                (Some((_, best)), Some(_)) => cost.beats(best),
                (Some((_, best)), None) => {
                    cost.weighted < best.weighted
                        || outcome.before.is_some_and(|before| cost.beats(&before))
                }
                (None, _) => true,
            };
            if is_best {
                outcome.best = Some((spelling, cost));
            }
        }
        current = outcome.winner().cloned().unwrap_or(current);
        tried.push(kind);
    }
    Ok(())
}

/// Has each rule in turn make its proposal number `choice`, whatever that costs.
pub fn force(region: &Region, rules: &[&Rule], choice: usize) -> Option<Spelling> {
    let mut current = Spelling::of(region);
    for rule in rules {
        let mut all: Vec<Spelling> = current
            .kinds()
            .iter()
            .flat_map(|kind| current.proposals(rule, kind))
            .collect();
        if !all.is_empty() {
            current = all.swap_remove(choice % all.len());
        }
    }
    (!current.rules.is_empty()).then_some(current)
}
