//! Chooses which spellings of a function's regions to apply, and says why not the others.

use crate::cost::{Cost, Measured, Stop, Tti};
use crate::llvm::{Host, Instruction, Lifted};
use crate::region::{Cut, Region};
use crate::report::Remark;
use crate::rules::Rule;
use crate::search::{self, Outcome, Search, Spelling};
use std::collections::HashMap;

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

pub struct Chooser<'a> {
    pub host: &'a Host,
    pub lifted: &'a Lifted,
    pub rules: &'a [&'static Rule],
    /// The hottest first.
    pub cuts: &'a [Cut],
}

impl<'a> Chooser<'a> {
    pub fn by_force(&self, number: usize) -> Choices<'a> {
        let choose = |cut: &'a Cut| {
            let spelling = search::force(&cut.region, self.rules, number)?;
            let remark = Remark::new("respelled with ")
                .rules(&spelling.rules)
                .text(": forced");
            Some(Choice {
                cut,
                spelling,
                remark,
            })
        };
        Choices {
            list: self.cuts.iter().filter_map(choose).collect(),
            totals: None,
        }
    }

    pub fn by_tti(&self) -> Choices<'a> {
        let choose = |cut: &'a Cut| {
            let outcome = Search::new(self.rules).run(&cut.region, &mut self.tti(cut));
            self.judge(cut, &outcome, |remark, costs| {
                costs.into_iter().fold(remark, |remark, costs| {
                    remark.text("TTI cost ").costs(costs)
                })
            })
        };
        Choices {
            list: self.cuts.iter().filter_map(choose).collect(),
            totals: None,
        }
    }

    /// Searches each region on its slice, and then confirms the winners in their real surroundings.
    pub fn by_measuring(&self, measured: &mut Measured) -> Choices<'a> {
        let function = self.host.function();
        let mut search = Search::new(self.rules);
        let mut outcomes: HashMap<(&Region, bool), Outcome> = HashMap::new();
        let mut list = Vec::new();
        for cut in self.cuts {
            let in_loop = self.host.loop_of(self.seed(cut).block()).is_some();
            let outcome = outcomes
                .entry((&cut.region, in_loop))
                .or_insert_with(|| search.run(&cut.region, &mut measured.of(cut, in_loop)));
            list.extend(self.judge(cut, outcome, |remark, costs| {
                remark
                    .instructions(costs)
                    .tti(self.tti(cut).both_polarities())
            }));
        }

        if list.is_empty() || measured.is_affordable() {
            return self.confirm(list, |patches| measured.confirm(patches));
        }
        // Too large to compile twice more: each loop is confirmed alone, while the budget lasts.
        let mut confirmed = Vec::new();
        while let Some(first) = list.first() {
            let home = |choice: &Choice| self.host.loop_of(self.seed(choice.cut).block());
            let this = home(first);
            let together = list.extract_if(.., |choice| home(choice) == this).collect();
            let blocks = function
                .blocks()
                .map(|block| this.is_some() && self.host.loop_of(block) == this)
                .collect::<Vec<_>>();
            confirmed.extend(
                self.confirm(together, |patches| {
                    measured.confirm_within(&blocks, patches)
                })
                .list,
            );
        }
        Choices {
            list: confirmed,
            totals: None,
        }
    }

    /// Keeps all of `list` if `price` finds it cheaper together, and otherwise none.
    fn confirm(
        &self,
        list: Vec<Choice<'a>>,
        price: impl FnOnce(&[(&Cut, &Region)]) -> Result<[Cost; 2], Stop>,
    ) -> Choices<'a> {
        if list.is_empty() {
            return Choices::default();
        }
        let patches: Vec<_> = list
            .iter()
            .map(|choice| (choice.cut, &choice.spelling.region))
            .collect();
        let totals = price(&patches);
        if let Ok([before, after]) = totals
            && after.beats(&before)
        {
            return Choices {
                list,
                totals: totals.ok(),
            };
        }
        for Choice { cut, spelling, .. } in list {
            let remark = match &totals {
                Ok(totals) => Remark::kept(&spelling.rules)
                    .text(" with the code around it: ")
                    .instructions(Some(*totals)),
                Err(stop) => Remark::stopped(stop),
            };
            remark.missed(self.host, "NotConfirmed", self.seed(cut));
        }
        Choices::default()
    }

    /// The winner of a search, or else a remark on why there is none.
    fn judge(
        &self,
        cut: &'a Cut,
        outcome: &Outcome,
        figures: impl Fn(Remark, Option<[Cost; 2]>) -> Remark,
    ) -> Option<Choice<'a>> {
        let at = self.seed(cut);
        let costs = |after: &Cost| outcome.before.map(|before| [before, *after]);
        match (&outcome.stop, &outcome.winner, &outcome.runner_up) {
            (Some(stop), ..) => Remark::stopped(stop).missed(self.host, "NotPriced", at),
            (None, Some(_), _) => {}
            (None, None, Some((spelling, after))) => figures(
                Remark::kept(&spelling.rules).text(": "),
                costs(after),
            )
            .missed(self.host, "NotCheaper", at),
            (None, None, None) => figures(
                Remark::new("kept, as no other spelling could be cheaper"),
                None,
            )
            .missed(self.host, "NotCheaper", at),
        }
        let (spelling, after) = outcome.winner.as_ref()?;
        let remark = figures(
            Remark::new("respelled with ")
                .rules(&spelling.rules)
                .text(": "),
            costs(after),
        );
        Some(Choice {
            cut,
            spelling: spelling.clone(),
            remark,
        })
    }

    fn tti(&self, cut: &'a Cut) -> Tti<'a> {
        Tti {
            host: self.host,
            lifted: self.lifted,
            cut,
        }
    }

    fn seed(&self, cut: &Cut) -> Instruction {
        self.lifted.seed(cut)
    }
}
