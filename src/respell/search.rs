//! Looks for the cheapest candidate for one region.
//!
//! A back end's prices are neither local nor additive, so the search is greedy over whole moves. It
//! takes one kind of node at a time, prices what each rule proposes for it, and keeps the best
//! before going on. On AVX2, which has `umax` and `==` but no unsigned compare:
//!
//! ```llvm
//! %c = icmp ult <8 x i32> %a, %b    ; as written            umax, eq, all-ones, xor, blend
//! %s = select %c, %x, %y
//!
//! %c = icmp uge <8 x i32> %a, %b    ; invert, which wins    umax, eq, blend
//! %s = select %c, %y, %x
//!
//! %m = umin %a, %b                  ; invert, then min-max  umin, eq, blend: no better
//! %c = icmp eq %m, %b
//! ```

use super::budget::Budget;
use super::price::{Pricer, Stop};
use super::prune::Pruning;
use super::rules::{Effect, Kind, Rule, Then};
use crate::cost::{Cost, Objective};
use crate::diagnostics::Trace;
use crate::probe::Bugs;
use crate::region::{Cast, Id, Op, Region};
use std::collections::{BTreeSet, HashMap};

/// A form of a region, and the rules that led to it.
#[derive(Clone)]
pub struct Candidate {
    pub region: Region,
    pub rules: Vec<&'static Rule>,
    pub variants: Vec<usize>,
}

/// What no candidate may do, whatever its price.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bugs: Bugs,
    /// The width in bits beyond which no vector may be made, unless the code has such already.
    pub vector_width: Option<u32>,
}

impl Limits {
    fn admit(&self, from: &Region, to: &Region) -> bool {
        let bits = |region: &Region, id: Id| {
            region[id].ty.fixed_lanes().map_or(0, |lanes| lanes * region[id].ty.bits())
        };
        let widest = from.live().map(|id| bits(from, id)).max().unwrap_or(0);
        let mut made = to.live().filter(|&id| to[id].changed);
        self.vector_width.is_none_or(|limit| made.all(|id| bits(to, id) <= limit.max(widest)))
            && !self.bugs.would_strike(from, to)
    }
}

#[derive(Clone, Default)]
pub struct Outcome {
    /// The price as written. It is only asked for if there is another to set against it.
    pub before: Cost,
    pub winner: Option<(Candidate, Cost)>,
    /// The cheapest candidate that did not win.
    pub runner_up: Option<(Candidate, Cost)>,
    pub stop: Option<Stop>,
}

/// The rules that one step of the search applies.
type Move = Vec<&'static Rule>;

/// The search of one function. It learns nothing from others, or their order would matter.
pub struct Search<'a> {
    rules: &'a [&'static Rule],
    limits: Limits,
    budget: &'a Budget,
    trace: &'a Trace,
    /// For each kind of node that has been searched, the moves that won.
    won: HashMap<Kind, Vec<Move>>,
    /// Unrolled copies of a piece of code are equal regions, and are searched once.
    outcomes: HashMap<(Region, Objective, bool), Outcome>,
    stakes: HashMap<(Region, bool), Vec<Id>>,
    /// Whether only conversions between masks and numbers are being tried.
    only_converts: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        rules: &'a [&'static Rule],
        limits: Limits,
        budget: &'a Budget,
        trace: &'a Trace,
    ) -> Self {
        Self {
            rules,
            limits,
            budget,
            trace,
            won: HashMap::new(),
            outcomes: HashMap::new(),
            stakes: HashMap::new(),
            only_converts: false,
        }
    }

    /// The nodes that a search could make cheaper. This needs no probe of the region.
    pub fn at_stake(
        &mut self,
        region: &Region,
        pricer: &mut impl Pricer,
        only_converts: bool,
    ) -> &[Id] {
        let key = (region.clone(), only_converts);
        if !self.stakes.contains_key(&key) {
            self.only_converts = only_converts;
            let written = Candidate::of(region);
            let mut nodes = BTreeSet::new();
            for kind in written.kinds() {
                let moves = self.moves(&written, &kind, pricer);
                let is_local = |to: &Candidate| {
                    !matches!(to.rules[0].effect, Effect::Restructures | Effect::Converts)
                };
                let is_touched = |&id: &Id| match moves.iter().all(is_local) {
                    true => Kind::of(region, id).as_ref() == Some(&kind),
                    false => moves.iter().any(|to| to.region[id].changed || !to.region[id].live),
                };
                nodes.extend(region.live().filter(|_| !moves.is_empty()).filter(is_touched));
            }
            self.stakes.insert(key.clone(), nodes.into_iter().collect());
        }
        &self.stakes[&key]
    }

    /// If pricing stops part of the way, the outcome has what had won by then.
    pub fn run(
        &mut self,
        region: &Region,
        pricer: Result<impl Pricer, Stop>,
        objective: Objective,
        only_converts: bool,
    ) -> &Outcome {
        let key = (region.clone(), objective, only_converts);
        if !self.outcomes.contains_key(&key) {
            self.only_converts = only_converts;
            let mut outcome = Outcome::default();
            let improve = |mut pricer| self.improve(&mut outcome, region, &mut pricer, objective);
            outcome.stop = pricer.and_then(improve).err();
            self.outcomes.insert(key.clone(), outcome);
        }
        &self.outcomes[&key]
    }

    fn improve(
        &mut self,
        outcome: &mut Outcome,
        region: &Region,
        pricer: &mut impl Pricer,
        objective: Objective,
    ) -> Result<(), Stop> {
        let mut current = Candidate::of(region);
        let mut tried = Vec::new();
        while let Some(kind) = current.kinds().into_iter().find(|kind| !tried.contains(kind)) {
            let mut candidates = self.moves(&current, &kind, pricer);
            // If such a move won, the compare would be gone before its own spellings had a turn.
            if let Some(compare) = current.compare_absorbed(&kind, &candidates) {
                candidates.extend(self.moves(&current, &compare, pricer));
            }
            if !candidates.is_empty() && outcome.winner.is_none() && outcome.runner_up.is_none() {
                outcome.before = pricer.price(region)?;
                self.trace.line(|| format!("as written: {}", outcome.before));
            }
            let has_won = self.weigh(outcome, candidates, pricer, objective)?;
            let won = self.won.entry(kind.clone()).or_default();
            tried.push(kind);
            if has_won && let Some((winner, _)) = &outcome.winner {
                won.push(winner.rules[current.rules.len()..].to_vec());
                if winner.rules.last().is_some_and(|rule| rule.then != Then::Continue) {
                    tried.extend(winner.compares_since(&current));
                }
                current = winner.clone();
            }
        }
        Ok(())
    }

    /// Prices `candidates`. Returns whether one gains on the winner so far.
    fn weigh(
        &self,
        outcome: &mut Outcome,
        candidates: Vec<Candidate>,
        pricer: &mut impl Pricer,
        objective: Objective,
    ) -> Result<bool, Stop> {
        let to_beat = outcome.winner.as_ref().map_or(&outcome.before, |winner| &winner.1).clone();
        // Between equals, the one that changes less.
        let rank =
            |candidate: &Candidate, cost: &Cost| (objective.rank(cost), candidate.rules.len());
        let mut has_won = false;
        for candidate in candidates {
            let cost = pricer.price(&candidate.region)?;
            self.trace.line(|| format!("candidate {}: {cost}", candidate.steps()));
            let is_gain = objective.is_gain(&to_beat, &cost);
            let slot = if is_gain { &mut outcome.winner } else { &mut outcome.runner_up };
            if slot.as_ref().is_none_or(|held| rank(&candidate, &cost) < rank(&held.0, &held.1)) {
                *slot = Some((candidate, cost));
            }
            has_won |= is_gain;
        }
        Ok(has_won)
    }

    /// The moves for `kind` that are worth a probe.
    fn moves(&self, from: &Candidate, kind: &Kind, pricer: &mut impl Pricer) -> Vec<Candidate> {
        let pruning = Pruning::new(&from.region, kind, pricer);
        let rules = || self.rules.iter().copied();
        let mut moves = Vec::new();
        for rule in rules().filter(|rule| {
            pruning.first(rule) && (rule.effect == Effect::Converts || !self.only_converts)
        }) {
            for (variant, first) in from.successors(rule, kind).enumerate() {
                moves.push(first.clone());
                // A rule's later variants mostly make the same compares as its first.
                if let (Then::Try(next), 0) = (rule.then, variant) {
                    for kind in first.compares_since(from) {
                        let seconds = rules()
                            .filter(|second| next.contains(second) && pruning.second(second));
                        moves.extend(seconds.flat_map(|second| first.successors(second, &kind)));
                    }
                }
            }
        }
        moves.retain(|to| self.limits.admit(&from.region, &to.region));
        if let Some(won) = self.won.get(kind).filter(|_| !self.budget.may_explore()) {
            moves.retain(|to| won.iter().any(|rules| *rules == to.rules[from.rules.len()..]));
        }
        moves
    }
}

impl Candidate {
    fn of(region: &Region) -> Self {
        Self { region: region.clone(), rules: Vec::new(), variants: Vec::new() }
    }

    /// Each rule, with the number of its variant: `invert 1/2, bias 2/2`.
    pub fn steps(&self) -> String {
        let describe = |(rule, variant): (&&Rule, &usize)| {
            format!("{} {}/{}", rule.name, variant + 1, rule.variants.len())
        };
        Vec::from_iter(self.rules.iter().zip(&self.variants).map(describe)).join(", ")
    }

    /// What `rule` can make of this, at the nodes of `kind`.
    fn successors(&self, rule: &'static Rule, kind: &Kind) -> impl Iterator<Item = Self> + use<> {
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

    /// The kind of compare that one of `moves` does away with, by respelling a `zext` of it.
    fn compare_absorbed(&self, kind: &Kind, moves: &[Self]) -> Option<Kind> {
        let region = &self.region;
        let is_gone =
            |&id: &Id| region[id].op.is_compare() && moves.iter().any(|to| !to.region[id].live);
        (kind.op == Op::Cast(Cast::ZExt)).then_some(())?;
        Kind::of(region, region.live().find(is_gone)?)
    }

    /// The kinds of compare that have been made or respelled since `earlier`.
    fn compares_since(&self, earlier: &Self) -> Vec<Kind> {
        let (now, then) = (&self.region, &earlier.region);
        let is_new = |&id: &Id| {
            now[id].op.is_compare() && (id.index() >= then.len() || now[id].op != then[id].op)
        };
        Kind::among(now, now.ids().filter(is_new))
    }
}

/// Whether any rule has anything to say about `region`.
pub fn has_moves(region: &Region, rules: &[&Rule]) -> bool {
    let kinds = Kind::among(region, region.ids());
    kinds.iter().any(|kind| rules.iter().rev().any(|rule| !rule.propose(region, kind).is_empty()))
}

/// Has each rule in turn make its candidate number `choice`, whatever that costs.
pub fn force(
    region: &Region,
    rules: &[&'static Rule],
    limits: Limits,
    choice: usize,
) -> Option<Candidate> {
    let mut current = Candidate::of(region);
    for rule in rules {
        let mut all: Vec<Candidate> =
            current.kinds().iter().flat_map(|kind| current.successors(rule, kind)).collect();
        all.retain(|to| limits.admit(&current.region, &to.region));
        if !all.is_empty() {
            current = all.swap_remove(choice % all.len());
        }
    }
    (!current.rules.is_empty()).then_some(current)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::BUDGETS;
    use crate::region::testing::pick;
    use crate::respell::rules::{ALL, names};
    use crate::respell::split::split;

    /// Prices the printed form of a region.
    struct ByText<F>(F);

    impl<F: FnMut(&str) -> Result<u64, Stop>> Pricer for ByText<F> {
        fn price(&mut self, region: &Region) -> Result<Cost, Stop> {
            self.0(&region.to_string()).map(Cost::flat)
        }
    }

    fn search(price: impl FnMut(&str) -> Result<u64, Stop>) -> Outcome {
        let region = split(&pick(), &[Id::new(0)], 100).remove(0).region;
        let limits = Limits { bugs: Bugs::default(), vector_width: None };
        let (budget, trace) = (Budget::new(BUDGETS), Trace::new(false));
        Search::new(ALL, limits, &budget, &trace)
            .run(&region, Ok(ByText(price)), Objective::Size, false)
            .clone()
    }

    fn winning_rules(outcome: &Outcome) -> Option<String> {
        outcome.winner.as_ref().map(|winner| names(&winner.0.rules))
    }

    #[test]
    fn an_equal_price_changes_nothing() {
        let outcome = search(|_| Ok(3));
        assert!(outcome.winner.is_none() && outcome.runner_up.is_some());
    }

    #[test]
    fn a_rule_that_gains_nothing_alone_is_tried_with_a_second() {
        let outcome = search(|text| Ok(if text.contains("icmp ugt") { 1 } else { 3 }));
        assert_eq!(winning_rules(&outcome).as_deref(), Some("invert, strictness"));
    }

    #[test]
    fn between_equal_gains_the_smaller_change_wins() {
        let outcome = search(|text| Ok(if text.contains("icmp ult") { 3 } else { 1 }));
        assert_eq!(winning_rules(&outcome).as_deref(), Some("invert"));
    }

    #[test]
    fn what_has_won_is_kept_when_pricing_stops() {
        let stop = Stop::Budget("probe-budget", 2);
        let mut prices = [3, 2].into_iter();
        let outcome = search(|_| prices.next().ok_or(stop.clone()));
        assert_eq!(winning_rules(&outcome).as_deref(), Some("invert"));
        assert_eq!(outcome.stop, Some(stop));
    }
}
