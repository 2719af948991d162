//! The optimisation remarks. Their figures keep their names in optimisation records.

use crate::cost::{Cost, Stop};
use crate::llvm::{Host, Instruction};
use crate::rules::{Rule, names};

use crate::search::Spelling;

const PASSED: &str = "Respelled";

pub struct Remark {
    name: &'static str,
    parts: Vec<(&'static str, String)>,
}

impl Remark {
    pub fn respelled(rules: &[&Rule]) -> Self {
        Self::new(PASSED, "respelled with ").value("Rules", names(rules))
    }

    pub fn not_cheaper(rules: &[&Rule]) -> Self {
        Self::new("NotCheaper", "kept, as ").value("Rules", names(rules)).text(" is no cheaper")
    }

    pub fn unpromising() -> Self {
        Self::new("NotCheaper", "kept, as no other spelling is likely to be cheaper")
    }

    pub fn not_confirmed(rules: &[&Rule]) -> Self {
        Self { name: "NotConfirmed", ..Self::not_cheaper(rules).text(" with the code around it") }
    }

    pub fn stopped(stop: &Stop) -> Self {
        let opening = if *stop == Stop::Grows { "kept, as " } else { "not priced: " };
        Self::new("NotPriced", opening).value("Reason", stop)
    }

    pub fn cold() -> Self {
        Self::new("Cold", "not priced: it is outside the function's loops")
    }

    pub fn forced(self, spelling: &Spelling) -> Self {
        let describe = |(rule, variant): (&&Rule, &usize)| {
            format!("{} {}/{}", rule.name, variant + 1, rule.variants.len())
        };
        let steps: Vec<_> = spelling.rules.iter().zip(&spelling.variants).map(describe).collect();
        self.text(": forced ").value("Variants", steps.join(", "))
    }

    /// Adds the prices before and after, from TTI.
    pub fn tti_costs(self, costs: [Cost; 2]) -> Self {
        self.text(": TTI cost ").change(["Before", "After"], costs.map(|cost| cost.instructions))
    }

    /// Adds the prices before and after, from the back end.
    pub fn instructions(self, costs: [Cost; 2]) -> Self {
        let totals = costs.map(|cost| cost.instructions);
        let remark = self.text(": ").change(["Before", "After"], totals).text(" instructions");
        match costs.map(|cost| cost.in_loops) {
            [0, 0] => remark,
            counts => remark
                .text(", ")
                .change(["BeforeInLoops", "AfterInLoops"], counts)
                .text(" in loops"),
        }
    }

    /// Adds TTI's opinion of the compares as written, and inverted.
    pub fn tti_opinion(self, costs: Option<[u64; 2]>) -> Self {
        let Some([written, inverted]) = costs.filter(|costs| costs[0] > 0) else {
            return self;
        };
        let remark = self.text(" (TTI cost ").value("TTICost", written);
        remark.text(", inverted ").value("TTIInvertedCost", inverted).text(")")
    }

    pub fn emit(self, host: &Host, at: Instruction) {
        host.remark(self.name == PASSED, self.name, at, &self.parts);
    }

    fn new(name: &'static str, text: &str) -> Self {
        Self { name, parts: Vec::new() }.text(text)
    }

    fn text(self, text: &str) -> Self {
        self.value("String", text)
    }

    fn value(mut self, key: &'static str, value: impl ToString) -> Self {
        self.parts.push((key, value.to_string()));
        self
    }

    fn change(self, keys: [&'static str; 2], [before, after]: [u64; 2]) -> Self {
        self.value(keys[0], before).text(" -> ").value(keys[1], after)
    }
}
