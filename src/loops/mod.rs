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

use crate::diagnostics::{Figure, Gain, Remark, Trace, or_warn};
use crate::llvm::{Host, Instruction, Loop, LoopKey, timed};
use crate::policy::{FUNCTION_GROWTH, LOOP_GROWTH, LOOP_MARGIN, MOST_LOOPS};
use crate::probe::{Backends, Prober};
use analyse::eligible;
use build::flow::Length;
use build::{Choice, Variant};
use price::Pricer;
use refusal::{Outcome, Refusal, require};
use uses::{Recipe, Use};

pub struct Settings {
    pub rules: Vec<&'static str>,
    /// The variant to take whatever it costs.
    pub force: Option<usize>,
    /// The code generator's optimisation level.
    pub level: u8,
    /// Whether the function may yet be inlined, at a link.
    pub is_pre_link: bool,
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
    peeling: u32,
    growth: usize,
    length: Length,
    decision: Decision,
}

pub struct Pass<'a> {
    pub settings: &'a Settings,
    pub backends: &'a mut Backends,
    pub trace: &'a Trace,
}

impl Pass<'_> {
    /// Returns whether the function may have changed, and what was gained.
    pub fn run(&mut self, host: &mut Host) -> (bool, Vec<Gain>) {
        let plans = or_warn(host, || self.plan_loops(host));
        let mut gains = Vec::from_iter(plans.iter().filter_map(|plan| self.apply(host, plan)));
        for (place, recipe, decision) in or_warn(host, || self.plan_words(host)) {
            gains.push(self.announce(host, place, &*recipe, &decision));
            recipe.build(Choice { variant: decision.variant, length: Length::default() });
        }
        (!plans.is_empty() || !gains.is_empty(), gains)
    }

    /// Picks the loops to vectorise, and explains in remarks why not the others. It does not touch
    /// the function.
    fn plan_loops(&mut self, host: &Host) -> Vec<Plan> {
        let mut plans = Vec::new();
        for lp in host.innermost_loops().into_iter().filter(|&lp| !eligible::is_vectorized(lp)) {
            let place = eligible::comparison(&host.loop_blocks(lp));
            self.trace.heading("loop", place.unwrap_or(lp.header().terminator()));
            match (self.plan_loop(host, lp, &plans), place) {
                (Ok(plan), _) => plans.push(plan),
                (Err(remark), Some(place)) => remark.emit(host, place, self.trace),
                (Err(remark), None) => remark.trace(self.trace),
            }
        }
        plans
    }

    fn plan_loop(&mut self, host: &Host, lp: Loop, taken: &[Plan]) -> Result<Plan, Remark> {
        let recipe = timed("PolarityRecognise", || self.recognise(host, lp))
            .map_err(|why| self.refused(why))?;
        let growth = recipe.growth();
        let in_function = growth + taken.iter().map(|plan| plan.growth).sum::<usize>();
        let has_room = taken.len() < MOST_LOOPS && in_function <= FUNCTION_GROWTH;
        require(has_room, "its function has too many such loops")
            .map_err(|why| self.refused(why))?;
        let decision = self.decide(host, &*recipe, || eligible::check_frequency(host, lp))?;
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
        let blocks = host.function().blocks().filter(|_| self.settings.rules.contains(&uses::PACK));
        let mut plans = Vec::new();
        for (place, found) in blocks.flat_map(|block| uses::unrolled::find(host, block)) {
            self.trace.heading("word", place);
            let allowed = host.loop_of(place.block()).map_or(Ok(()), eligible::check_pragmas);
            let plan = allowed.and(found).map_err(|why| self.refused(why)).and_then(|recipe| {
                let decision =
                    self.decide(host, &*recipe, || eligible::check_warmth(host, place.block()))?;
                Ok((place, recipe, decision))
            });
            plans.extend(plan.map_err(|remark| remark.emit(host, place, self.trace)));
        }
        plans
    }

    fn recognise<'ir>(&self, host: &'ir Host, lp: Loop<'ir>) -> Outcome<'ir, Recipe<'ir>> {
        eligible::check_pragmas(lp)?;
        let recipe = uses::recognise(host, lp)?;
        let is_on = |rule| self.settings.rules.contains(rule);
        require(recipe.rules().iter().all(is_on), "its rule is switched off")?;
        require(
            !recipe.reads_ahead() || !self.settings.is_pre_link,
            "a search is vectorised at the link, after all inlining",
        )?;
        require(recipe.growth() <= LOOP_GROWTH, "its body is too long to copy for each register")?;
        Ok(recipe)
    }

    /// Takes `recipe` if it is forced, or else if it runs often enough and wins by the margin.
    fn decide<'ir>(
        &mut self,
        host: &Host,
        recipe: &dyn Use,
        check_frequency: impl FnOnce() -> Outcome<'ir, ()>,
    ) -> Result<Decision, Remark> {
        self.trace.line(|| recipe.to_string());
        if let Some(number) = self.settings.force {
            return Ok(Decision { variant: Variant::new(host, number), figure: None });
        }
        check_frequency().and_then(|()| recipe.check_worth()).map_err(|why| self.refused(why))?;
        let quote = timed("PolarityPrice", || {
            let prober = Prober::new(host, self.backends, self.settings.level)?;
            recipe.price(&mut Pricer { host, prober, trace: self.trace })
        });
        let quote = quote
            .map_err(|why| Remark::missed("NotPriced", "not priced: ").value("Reason", why))?;
        if quote.ours.price.amount * LOOP_MARGIN > quote.stock.amount {
            let remark =
                Remark::missed("NotCheaper", "loop left to LLVM, as it would gain too little");
            return Err(remark.figure(&quote.figure()));
        }
        Ok(Decision { variant: quote.ours.variant, figure: Some(quote.figure()) })
    }

    /// Vectorises one loop. The function may change even if that fails.
    fn apply(&mut self, host: &mut Host, plan: &Plan) -> Option<Gain> {
        host.prepare_loop(plan.key, plan.peeling).then_some(())?;
        let lp = host.find_loop(plan.key)?;
        let place = eligible::comparison(&host.loop_blocks(lp)).unwrap_or(lp.header().terminator());
        self.trace.heading("loop", place);
        let recipe = or_warn(host, || {
            self.recognise(host, lp)
                .map_err(|why| self.refused(why).emit(host, place, self.trace))
                .ok()
        });
        // Preparing a loop can simplify it into one of another kind, which the plan does not fit.
        let recipe = recipe
            .filter(|recipe| recipe.rules() == plan.rules && recipe.peeling() <= plan.peeling)?;
        let gain = self.announce(host, place, &*recipe, &plan.decision);
        recipe.build(Choice { variant: plan.decision.variant, length: plan.length });
        drop(recipe);
        host.invalidate();
        Some(gain)
    }

    fn announce(
        &self,
        host: &Host,
        place: Instruction,
        recipe: &dyn Use,
        decision: &Decision,
    ) -> Gain {
        let used = recipe.rules();
        let rules =
            Vec::from_iter(RULES.iter().copied().filter(|rule| used.contains(rule))).join(", ");
        let remark = Remark::passed("Vectorized", "vectorised with ").value("Rules", &rules);
        let remark = match &decision.figure {
            Some(figure) => remark.figure(figure),
            None => remark.text(": forced"),
        };
        remark.emit(host, place, self.trace);
        Gain { rules, location: place.location(), figure: decision.figure }
    }

    fn refused(&self, why: Refusal) -> Remark {
        if let Some(inst) = why.at {
            self.trace.line(|| format!("stopped at: {}", inst.text()));
        }
        Remark::missed("NotVectorized", "loop left to LLVM, as ").value("Reason", why.reason)
    }
}
