//! Looks for the cheapest spelling of one region.
//!
//! A back end's prices are neither local nor additive, so the search is greedy over whole moves. It
//! takes one kind of node at a time, prices what each rule proposes for it, and keeps the best
//! before going on. Probes are dear, so it also passes over what it can tell will not pay.

mod promising;

use crate::cost::{Cost, Pricer, Stop};
use crate::llvm::Bugs;
use crate::region::{Id, Op, Region};
use crate::rules::{Kind, Rule, Then};
use promising::Promising;
use std::collections::HashMap;

/// A form of a region, and the rules that led to it.
#[derive(Clone)]
pub struct Spelling {
    pub region: Region,
    pub rules: Vec<&'static Rule>,
    pub variants: Vec<usize>,
}

/// What no spelling may do, whatever its price.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bugs: Bugs,
    /// The width in bits beyond which no vector may be made, unless the code has such already.
    pub vector_width: Option<u32>,
}

impl Limits {
    fn admit(&self, from: &Region, to: &Region) -> bool {
        let widest = from.widest_vector(false).max(from.widest_vector(true));
        self.vector_width.is_none_or(|limit| to.widest_vector(true) <= limit.max(widest))
            && !self.bugs.would_strike(to)
    }
}

#[derive(Default)]
pub struct Outcome {
    /// The price as written. It is only asked for if there is another to set against it.
    pub before: Cost,
    pub winner: Option<(Spelling, Cost)>,
    /// The cheapest spelling that did not win.
    pub runner_up: Option<(Spelling, Cost)>,
    pub stop: Option<Stop>,
}

impl Outcome {
    /// Prices rival spellings of `region`. Returns whether one gains on the winner so far.
    fn consider(
        &mut self,
        region: &Region,
        rivals: Vec<Spelling>,
        pricer: &mut impl Pricer,
    ) -> Result<bool, Stop> {
        if !rivals.is_empty() && self.winner.is_none() && self.runner_up.is_none() {
            self.before = pricer.price(region)?;
        }
        let to_beat = self.winner.as_ref().map_or(self.before, |winner| winner.1);
        // Between equals, the one that changes less.
        let rank = |(spelling, cost): &(Spelling, Cost)| (cost.weighted, spelling.rules.len());
        let mut has_won = false;
        for spelling in rivals {
            let cost = pricer.price(&spelling.region)?;
            let (rival, is_gain) = ((spelling, cost), pricer.is_gain(to_beat, cost));
            let slot = if is_gain { &mut self.winner } else { &mut self.runner_up };
            if slot.as_ref().is_none_or(|held| rank(&rival) < rank(held)) {
                *slot = Some(rival);
            }
            has_won |= is_gain;
        }
        Ok(has_won)
    }
}

/// The rules that one step of the search applies.
type Move = Vec<&'static Rule>;

/// The search of one function. It learns nothing from others, or their order would matter.
pub struct Search<'a> {
    rules: &'a [&'static Rule],
    limits: Limits,
    /// For each kind of node that has been searched, the moves that won.
    lessons: HashMap<Kind, Vec<Move>>,
}

impl<'a> Search<'a> {
    pub fn new(rules: &'a [&'static Rule], limits: Limits) -> Self {
        Self { rules, limits, lessons: HashMap::new() }
    }

    pub fn run(&mut self, region: &Region, pricer: Result<impl Pricer, Stop>) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.stop =
            pricer.and_then(|mut pricer| self.improve(&mut outcome, region, &mut pricer)).err();
        outcome
    }

    fn improve(
        &mut self,
        outcome: &mut Outcome,
        region: &Region,
        pricer: &mut impl Pricer,
    ) -> Result<(), Stop> {
        let mut current = Spelling::of(region);
        let mut tried = Vec::new();
        while let Some(kind) = current.kinds().into_iter().find(|kind| !tried.contains(kind)) {
            let moves = self.moves(&current, &kind, pricer);
            let has_won = outcome.consider(region, moves, pricer)?;
            let lesson = self.lessons.entry(kind.clone()).or_default();
            tried.push(kind);
            if has_won && let Some((winner, _)) = &outcome.winner {
                lesson.push(winner.rules[current.rules.len()..].to_vec());
                if winner.rules.last().is_some_and(|rule| rule.then != Then::Continue) {
                    tried.extend(winner.compares_since(&current));
                }
                current = winner.clone();
            }
        }
        Ok(())
    }

    /// The moves for `kind` that are worth a probe.
    fn moves(&self, from: &Spelling, kind: &Kind, pricer: &mut impl Pricer) -> Vec<Spelling> {
        let promising = Promising::new(&from.region, kind, pricer);
        let rules = || self.rules.iter().copied();
        let mut moves = Vec::new();
        for rule in rules().filter(|rule| promising.first(rule)) {
            for (variant, first) in from.proposals(rule, kind).enumerate() {
                moves.push(first.clone());
                // A rule's later variants mostly make the same compares as its first.
                if let (Then::Try(names), 0) = (rule.then, variant) {
                    for kind in first.compares_since(from) {
                        let seconds = rules().filter(|second| {
                            names.contains(&second.name) && promising.second(second)
                        });
                        moves.extend(seconds.flat_map(|second| first.proposals(second, &kind)));
                    }
                }
            }
        }
        moves.retain(|to| self.limits.admit(&from.region, &to.region));
        if let Some(won) = self.lessons.get(kind).filter(|_| pricer.is_thrifty()) {
            moves.retain(|to| won.iter().any(|rules| *rules == to.rules[from.rules.len()..]));
        }
        moves
    }
}

impl Spelling {
    fn of(region: &Region) -> Self {
        Self { region: region.clone(), rules: Vec::new(), variants: Vec::new() }
    }

    fn proposals(&self, rule: &'static Rule, kind: &Kind) -> impl Iterator<Item = Self> + use<> {
        let rules = [&self.rules[..], &[rule]].concat();
        let variants = self.variants.clone();
        rule.propose(&self.region, kind).into_iter().map(move |(variant, region)| Self {
            region,
            rules: rules.clone(),
            variants: [&variants[..], &[variant]].concat(),
        })
    }

    /// Loops first, and then from consumers back to compares: the larger change before the smaller.
    fn kinds(&self) -> Vec<Kind> {
        let mut kinds = Kind::among(&self.region, self.region.ids().rev());
        kinds.sort_by_key(|kind| !matches!(kind.op, Op::Phi(_)));
        kinds
    }

    /// The kinds of compare that have been made or respelled since `earlier`.
    fn compares_since(&self, earlier: &Self) -> Vec<Kind> {
        let (now, then) = (&self.region, &earlier.region);
        let is_new =
            |&id: &Id| now[id].op.is_compare() && (id.0 >= then.len() || now[id].op != then[id].op);
        Kind::among(now, now.ids().filter(is_new))
    }
}

/// Whether any rule has anything to say about `region`.
pub fn has_moves(region: &Region, rules: &[&Rule]) -> bool {
    let kinds = Kind::among(region, region.ids());
    kinds.iter().any(|kind| rules.iter().rev().any(|rule| !rule.propose(region, kind).is_empty()))
}

/// Has each rule in turn make its proposal number `choice`, whatever that costs.
pub fn force(
    region: &Region,
    rules: &[&'static Rule],
    limits: Limits,
    choice: usize,
) -> Option<Spelling> {
    let mut current = Spelling::of(region);
    for rule in rules {
        let mut all: Vec<Spelling> =
            current.kinds().iter().flat_map(|kind| current.proposals(rule, kind)).collect();
        all.retain(|to| limits.admit(&current.region, &to.region));
        if !all.is_empty() {
            current = all.swap_remove(choice % all.len());
        }
    }
    (!current.rules.is_empty()).then_some(current)
}
