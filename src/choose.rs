//! Chooses which spellings of a function's regions to apply, and says why not the others.

use crate::cost::{Cost, Measured, Patch, Stop, Tti};
use crate::llvm::{Host, Lifted};
use crate::region::{Cut, Id, Region};
use crate::remark::Remark;
use crate::rules::Rule;
use crate::search::{self, Limits, Outcome, Search, Spelling};
use std::collections::HashMap;
use std::iter::from_fn;

/// A spelling to apply, and the remark to make when it is.
pub struct Choice<'a> {
    pub cut: &'a Cut,
    pub spelling: Spelling,
    pub remark: Remark,
}

#[derive(Default)]
pub struct Choices<'a> {
    pub list: Vec<Choice<'a>>,
    /// The price of the whole function before and after, if that was measured.
    pub totals: Option<[Cost; 2]>,
}

impl Choices<'_> {
    pub fn rules(&self) -> Vec<&'static Rule> {
        self.list.iter().flat_map(|choice| &choice.spelling.rules).copied().collect()
    }
}

impl<'a> FromIterator<Choice<'a>> for Choices<'a> {
    fn from_iter<I: IntoIterator<Item = Choice<'a>>>(list: I) -> Self {
        Self { list: list.into_iter().collect(), totals: None }
    }
}

pub struct Chooser<'a, 'b> {
    pub host: &'b Host,
    pub lifted: &'b Lifted,
    pub rules: &'b [&'static Rule],
    pub limits: Limits,
    /// In the order that they are to spend the budgets.
    pub cuts: &'a [Cut],
}

impl<'a> Chooser<'a, '_> {
    pub fn by_force(&self, number: usize) -> Choices<'a> {
        let choose = |cut: &'a Cut| {
            let spelling = search::force(&cut.region, self.rules, self.limits, number)?;
            Some(Choice {
                cut,
                remark: Remark::respelled(&spelling.rules).forced(&spelling),
                spelling,
            })
        };
        self.cuts.iter().filter_map(choose).collect()
    }

    pub fn by_tti(&self) -> Choices<'a> {
        let choose = |cut: &'a Cut| {
            let outcome = Search::new(self.rules, self.limits).run(&cut.region, Ok(self.tti(cut)));
            self.judge(cut, &outcome, Remark::tti_costs, None)
        };
        self.cuts.iter().filter_map(choose).collect()
    }

    /// Searches each region on its slice, and then confirms the winners in their real surroundings.
    pub fn by_measuring(&self, measured: &mut Measured) -> Choices<'a> {
        let mut search = Search::new(self.rules, self.limits);
        let mut outcomes: HashMap<(&Region, bool), Outcome> = HashMap::new();
        let mut winners = Vec::new();
        for cut in self.cuts {
            let in_loop = self.host.loop_of(self.lifted.hottest_block(self.host, cut)).is_some();
            let outcome = outcomes.entry((&cut.region, in_loop));
            let outcome =
                outcome.or_insert_with(|| search.run(&cut.region, measured.of(cut, in_loop)));
            let opinion = self.tti(cut).both_polarities();
            winners.extend(self.judge(cut, outcome, Remark::instructions, opinion));
        }
        if winners.is_empty() {
            Choices::default()
        } else if measured.is_affordable() {
            self.confirm(winners, |patches| measured.confirm(patches))
        } else {
            self.confirm_loop_by_loop(winners, measured)
        }
    }

    /// For a function that is too large to compile twice more.
    fn confirm_loop_by_loop(
        &self,
        mut winners: Vec<Choice<'a>>,
        measured: &mut Measured,
    ) -> Choices<'a> {
        let home = |id: Id| self.host.loop_of(self.lifted.instruction(id)?.block());
        let loop_of =
            |winner: &Choice| self.host.loop_of(self.lifted.hottest_block(self.host, winner.cut));
        let mut bodies: HashMap<_, Vec<Id>> = HashMap::new();
        for id in self.lifted.region.ids().filter(|&id| home(id).is_some()) {
            bodies.entry(home(id)).or_default().push(id);
        }
        // Each loop takes the place of its first winner.
        let mut places = HashMap::new();
        winners.sort_by_cached_key(|winner| {
            let next = places.len();
            *places.entry(loop_of(winner)).or_insert(next)
        });

        let mut confirmed = Vec::new();
        let mut winners = winners.into_iter().peekable();
        while let Some(this) = winners.peek().map(loop_of) {
            let together = from_fn(|| winners.next_if(|winner| loop_of(winner) == this)).collect();
            let body = bodies.remove(&this).unwrap_or_default();
            confirmed.extend(
                self.confirm(together, |patches| measured.confirm_within(&body, patches)).list,
            );
        }
        confirmed.into_iter().collect()
    }

    /// Keeps all of `list` if `price` finds it cheaper together, and otherwise none.
    fn confirm(
        &self,
        list: Vec<Choice<'a>>,
        price: impl FnOnce(&[Patch]) -> Result<[Cost; 2], Stop>,
    ) -> Choices<'a> {
        let patches: Vec<Patch> =
            list.iter().map(|choice| (choice.cut, &choice.spelling.region)).collect();
        let totals = price(&patches);
        if totals.as_ref().is_ok_and(|[before, after]| after.beats(before)) {
            return Choices { list, totals: totals.ok() };
        }
        for Choice { cut, spelling, .. } in list {
            let remark = match &totals {
                Ok(totals) => Remark::not_confirmed(&spelling.rules).instructions(*totals),
                Err(stop) => Remark::stopped(stop),
            };
            remark.emit(self.host, self.lifted.seed(cut));
        }
        Choices::default()
    }

    /// The winner of a search, or else a remark on why there is none.
    fn judge(
        &self,
        cut: &'a Cut,
        outcome: &Outcome,
        with_costs: fn(Remark, [Cost; 2]) -> Remark,
        opinion: Option<[u64; 2]>,
    ) -> Option<Choice<'a>> {
        let priced =
            |remark, after: Cost| with_costs(remark, [outcome.before, after]).tti_opinion(opinion);
        let missed = match outcome {
            Outcome { stop: Some(stop), .. } => Some(Remark::stopped(stop)),
            Outcome { winner: Some(_), .. } => None,
            Outcome { runner_up: Some((spelling, after)), .. } => {
                Some(priced(Remark::not_cheaper(&spelling.rules), *after))
            }
            _ => Some(Remark::unpromising().tti_opinion(opinion)),
        };
        if let Some(remark) = missed {
            remark.emit(self.host, self.lifted.seed(cut));
        }
        let (spelling, after) = outcome.winner.clone()?;
        Some(Choice { cut, remark: priced(Remark::respelled(&spelling.rules), after), spelling })
    }

    fn tti<'c>(&'c self, cut: &'c Cut) -> Tti<'c> {
        Tti { host: self.host, lifted: self.lifted, cut }
    }
}
