//! The `polarity-loops` pass, which vectorises loops whose work is a comparison.
//!
//! Its modules are listed from the top down. Each uses only those below it.
//!
//! | Module | Has |
//! |---|---|
//! | `uses` | a file for each use of a mask, which recognises, prices, builds and prints it |
//! | `price` | sample loops, timed by the back end |
//! | `build` | control flow, widening, bitmasks, and the ways to join vector code to a loop |
//! | `analyse` | what a loop computes, and why each of its loads is safe |
//! | `expr` | expressions, and what can be worked out from them alone |
//! | `refusal` | why a loop is left to LLVM |

mod analyse;
mod build;
mod expr;
mod price;
mod refusal;
mod uses;

pub use uses::RULES;

use crate::diagnostics::{Figure, Finding, Remark, Trace, Verdict, or_warn, readable_name};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, LoopKey, timed};
use crate::policy::{BULKY_GROWTH, BULKY_MARGIN, FUNCTION_GROWTH, LOOP_GROWTH, MOST_LOOPS};
use crate::probe::{Backends, Prober};
use analyse::eligible;
use build::flow::Length;
use build::{Choice, Variant};
use price::Pricer;
use refusal::{Outcome, Refusal, refuse, require};
use uses::{Recipe, Use};

pub struct Settings {
    pub rules: Vec<&'static str>,
    /// The variant to take whatever it costs.
    pub force: Option<usize>,
    /// The code generator's optimisation level.
    pub level: u8,
    /// Whether the function may yet be inlined, at a link.
    pub is_pre_link: bool,
    /// Why no loop of the function may be taken. The pass then only reports that.
    pub veto: Option<&'static str>,
}

/// How some vector code is to be built, and the figure that says it should be.
struct Decision {
    variant: Variant,
    /// `None` if it was forced.
    figure: Option<Figure>,
}

/// A loop to vectorise. It borrows nothing, as each loop that is built invalidates all analyses.
struct Plan {
    key: LoopKey,
    rules: Vec<&'static str>,
    peeling: Option<u32>,
    growth: usize,
    length: Length,
    decision: Decision,
}

pub struct Pass<'a> {
    pub settings: &'a Settings,
    pub backends: &'a mut Backends,
    pub trace: &'a Trace,
    pub findings: &'a mut Vec<Finding>,
}

impl Pass<'_> {
    /// Returns whether the function may have changed.
    pub fn run(&mut self, host: &mut Host) -> bool {
        let plans = or_warn(host, || self.plan_loops(host));
        plans.iter().for_each(|plan| _ = self.apply(host, plan));
        let words = or_warn(host, || self.plan_words(host));
        for (place, recipe, decision) in &words {
            self.announce(host, *place, &**recipe, decision);
            recipe.build(Choice { variant: decision.variant, length: Length::default() });
        }
        !plans.is_empty() || !words.is_empty()
    }

    /// Picks the loops to vectorise, and explains in remarks why not the others. It does not touch
    /// the function.
    fn plan_loops(&mut self, host: &Host) -> Vec<Plan> {
        let mut plans = Vec::new();
        for lp in inner_first(host).into_iter().filter(|&lp| !eligible::is_vectorized(lp)) {
            let Some(place) = eligible::comparison(host, lp) else {
                if lp.is_innermost() {
                    let remark = self.refused("it compares nothing that it loads".into());
                    self.leave(host, lp.header().terminator(), remark);
                }
                continue;
            };
            self.trace.heading("loop", place);
            match self.plan_loop(host, lp, &plans) {
                Ok(plan) => plans.push(plan),
                Err(remark) => self.leave(host, place, remark),
            }
        }
        plans
    }

    fn plan_loop(&mut self, host: &Host, lp: Loop, taken: &[Plan]) -> Result<Plan, Remark> {
        let recipe = timed("PolarityRecognise", || self.recognise(host, lp))
            .map_err(|why| self.refused(why))?;
        let is_taken = |&block: &BasicBlock| {
            host.loop_of(block)
                .is_some_and(|inner| taken.iter().any(|plan| plan.key == inner.key()))
        };
        require(!recipe.blocks().iter().any(is_taken), "a loop within it is vectorised")
            .map_err(|why| self.refused(why))?;
        let growth = recipe.growth();
        let in_function = growth + taken.iter().map(|plan| plan.growth).sum::<usize>();
        let has_room = taken.len() < MOST_LOOPS && in_function <= FUNCTION_GROWTH;
        require(has_room, "its function has too many such loops")
            .map_err(|why| self.refused(why))?;
        let is_bulky = growth >= BULKY_GROWTH && !eligible::is_prominent(host, lp);
        let margin = if is_bulky { BULKY_MARGIN } else { recipe.margin() };
        let decision =
            self.decide(host, &*recipe, margin, || eligible::check_frequency(host, lp))?;
        let trips = eligible::profiled_trips(host, lp);
        let length = Length(trips.map(|trips| trips.try_into().unwrap_or(u32::MAX)));
        Ok(Plan {
            key: lp.key(),
            rules: recipe.rules(),
            peeling: recipe.peeling(),
            growth,
            length,
            decision,
        })
    }

    /// The same for the words that are packed without a loop.
    fn plan_words<'ir>(
        &mut self,
        host: &'ir Host,
    ) -> Vec<(Instruction<'ir>, Recipe<'ir>, Decision)> {
        let is_on = self.settings.rules.contains(&uses::PACK) && self.settings.veto.is_none();
        let blocks = host.function().blocks().filter(|_| is_on);
        let mut plans = Vec::new();
        for (place, found) in blocks.flat_map(|block| uses::unrolled::find(host, block)) {
            self.trace.heading("word", place);
            let allowed = host.loop_of(place.block()).map_or(Ok(()), eligible::check_pragmas);
            let plan = allowed.and(found).map_err(|why| self.refused(why)).and_then(|recipe| {
                let decision = self.decide(host, &*recipe, recipe.margin(), || {
                    eligible::check_warmth(host, place.block())
                })?;
                Ok((place, recipe, decision))
            });
            plans.extend(plan.map_err(|remark| self.leave(host, place, remark)));
        }
        plans
    }

    fn recognise<'ir>(&self, host: &'ir Host, lp: Loop<'ir>) -> Outcome<'ir, Recipe<'ir>> {
        self.settings.veto.map_or(Ok(()), refuse)?;
        eligible::check_pragmas(lp)?;
        let recipe = uses::recognise(host, lp)?;
        let is_on = |rule| self.settings.rules.contains(rule);
        require(recipe.rules().iter().all(is_on), "its rule is switched off")?;
        require(
            !recipe.reads_ahead() || !self.settings.is_pre_link,
            "a search is vectorised at the link, after all inlining; load the plugin there too",
        )?;
        require(recipe.growth() <= LOOP_GROWTH, "its body is too long to copy for each register")?;
        Ok(recipe)
    }

    /// Takes `recipe` if it is forced, or else if it runs often enough and wins by `margin`.
    fn decide<'ir>(
        &mut self,
        host: &Host,
        recipe: &dyn Use,
        margin: f64,
        check_frequency: impl FnOnce() -> Outcome<'ir, ()>,
    ) -> Result<Decision, Remark> {
        self.trace.line(|| recipe.to_string());
        if let Some(number) = self.settings.force {
            return Ok(Decision { variant: Variant::new(host, number), figure: None });
        }
        check_frequency().and_then(|()| recipe.check_worth()).map_err(|why| self.refused(why))?;
        let quote = timed("PolarityPrice", || {
            let prober = Prober::new(host, self.backends, self.settings.level)?;
            recipe.price(&mut Pricer::new(host, prober, self.trace, recipe.code())?)
        });
        let quote = quote
            .map_err(|why| Remark::missed("NotPriced", "not priced: ").value("Reason", why))?;
        if quote.ours.price.amount * margin > quote.stock.amount {
            let remark =
                Remark::missed("NotCheaper", "loop left to LLVM, as it would gain too little");
            return Err(remark.figure(&quote.figure(recipe.premise())));
        }
        Ok(Decision { variant: quote.ours.variant, figure: Some(quote.figure(recipe.premise())) })
    }

    /// Vectorises one loop. The function may change even if that fails.
    fn apply(&mut self, host: &mut Host, plan: &Plan) -> Option<()> {
        plan.peeling.is_none_or(|peeling| host.prepare_loop(plan.key, peeling)).then_some(())?;
        let lp = host.find_loop(plan.key)?;
        let place = eligible::comparison(host, lp)?;
        self.trace.heading("loop", place);
        let recipe = or_warn(host, || {
            let recipe = self.recognise(host, lp);
            recipe.map_err(|why| self.leave(host, place, self.refused(why))).ok()
        });
        // Preparing a loop can simplify it into one of another kind, which the plan does not fit.
        let recipe = recipe
            .filter(|recipe| recipe.rules() == plan.rules && recipe.peeling() <= plan.peeling)?;
        self.announce(host, place, &*recipe, &plan.decision);
        recipe.build(Choice { variant: plan.decision.variant, length: plan.length });
        drop(recipe);
        host.body.promote_variables();
        host.invalidate();
        Some(())
    }

    fn announce(&mut self, host: &Host, place: Instruction, recipe: &dyn Use, decision: &Decision) {
        let used = recipe.rules();
        let rules =
            Vec::from_iter(RULES.iter().copied().filter(|rule| used.contains(rule))).join(", ");
        let remark = Remark::passed("Vectorized", "vectorised with ").value("Rules", &rules);
        let remark = match &decision.figure {
            Some(figure) => remark.figure(figure),
            None => remark.text(": forced"),
        };
        remark.emit(host, place, self.trace);
        self.findings.push(Finding::at(
            host,
            place,
            Verdict::Changed { rules, figure: decision.figure },
        ));
    }

    fn leave(&mut self, host: &Host, place: Instruction, remark: Remark) {
        self.findings.push(Finding::at(host, place, Verdict::Missed(remark.message())));
        remark.emit(host, place, self.trace);
    }

    /// The remark names the function that is called, if a call is to blame.
    fn refused(&self, why: Refusal) -> Remark {
        if let Some(inst) = why.at {
            self.trace.line(|| format!("stopped at: {}", inst.text()));
        }
        let remark =
            Remark::missed("NotVectorized", "loop left to LLVM, as ").value("Reason", why.reason);
        let callee = why.at.and_then(|call| {
            let function = call.callee().filter(|callee| callee.as_instruction().is_none());
            call.intrinsic().map(String::from).or(function.map(readable_name))
        });
        match callee {
            Some(name) if !name.is_empty() => remark.text(": ").value("Callee", name),
            _ => remark,
        }
    }
}

/// A function's loops, each after those within it and otherwise in LoopInfo's order.
fn inner_first(host: &Host) -> Vec<Loop<'_>> {
    let (mut inner, mut outer): (Vec<_>, Vec<_>) =
        host.loops().into_iter().partition(|lp| lp.is_innermost());
    outer.reverse();
    inner.append(&mut outer);
    inner
}
