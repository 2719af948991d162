//! The `polarity-loops` pass, which vectorises loops whose whole work is a comparison.
//!
//! ```text
//! loop --read, control--> expressions --recognise--> recipe --layout, price--> plan
//!      --rewrite--> vector code in front of the loop
//! ```

mod bitmask;
mod bits;
mod control;
mod eligible;
mod expr;
mod flow;
mod layout;
mod price;
mod read;
mod recipe;
mod recognise;
mod rewrite;
mod simplify;
mod sweep;
mod unrolled;
mod uses;
mod widen;

use crate::diagnostics::{Figure, Gain, Remark, Trace, or_warn};
use crate::llvm::{Host, Instruction, Loop, LoopKey, timed};
use crate::policy::{
    FUNCTION_GROWTH, LOOP_MARGIN, MINOR_LOOP, MOST_LOOPS, PEELED_ELEMENTS, SHORT_SEARCH,
};
use crate::probe::{Backends, Prober, granule};
use flow::Length;
use layout::{Layout, Variant, lay_out};
use price::Pricer;
use recipe::{Recipe, Work};
use recognise::recognise;
use std::cell::OnceCell;
use unrolled::Unrolled;
use uses::{count, flag, pack, search, store};
use widen::Shape;

pub const RULES: &[&str] = &[count::RULE, flag::RULE, pack::RULE, store::RULE, search::RULE];

/// Why a loop is left to LLVM.
type Refusal = &'static str;

const SHORT: Refusal = "it has too few iterations";

pub struct Settings {
    pub rules: Vec<&'static str>,
    /// The variant to take whatever it costs.
    pub force: Option<usize>,
    /// The code generator's optimisation level.
    pub level: u8,
    /// Whether the function may yet be inlined, at a link.
    pub is_pre_link: bool,
}

/// A loop to vectorise.
pub struct Plan {
    key: LoopKey,
    peel: u32,
    variant: Variant,
    figure: Option<Figure>,
    length: Length,
    growth: usize,
}

pub struct Pass<'a> {
    pub settings: &'a Settings,
    pub backends: &'a mut Backends,
    pub trace: &'a Trace,
}

impl Pass<'_> {
    /// Picks the loops to vectorise, and explains in remarks why not the others. It does not touch
    /// the function.
    pub fn plan(&mut self, host: &Host) -> Vec<Plan> {
        let (mut plans, work) = (Vec::new(), OnceCell::new());
        for of in host.innermost_loops().into_iter().filter(|&of| !eligible::is_vectorized(of)) {
            match self.plan_loop(host, of, &plans, &work) {
                Ok(plan) => plans.push(plan),
                Err(remark) => {
                    if let Some(place) = eligible::comparison(&host.loop_blocks(of)) {
                        remark.emit(host, place, self.trace);
                    }
                }
            }
        }
        plans
    }

    fn plan_loop(
        &mut self,
        host: &Host,
        of: Loop,
        taken: &[Plan],
        work: &OnceCell<f64>,
    ) -> Result<Plan, Remark> {
        let (recipe, layout) =
            timed("PolarityRecognise", || self.examine(host, of)).map_err(refused)?;
        let growth = layout.growth;
        if taken.len() == MOST_LOOPS
            || taken.iter().map(|plan| plan.growth).sum::<usize>() + growth > FUNCTION_GROWTH
        {
            return Err(refused("its function has too many such loops"));
        }
        let is_search = matches!(recipe.work, Work::Search(_));
        let group = recipe.group.unsigned_abs();
        let least = if is_search { SHORT_SEARCH + 1 } else { layout.least.into() };
        if recipe.most_iterations(host, of).saturating_mul(group) < least {
            return Err(refused(SHORT));
        }
        // A carried value is only an element once an iteration has run.
        let peel = if is_search {
            PEELED_ELEMENTS.div_ceil(group as u32)
        } else {
            recipe.carried.len() as u32
        };
        let elements = eligible::profiled_trips(host, of).map(|trips| trips.saturating_mul(group));
        let length = Length(elements.map(|elements| elements.try_into().unwrap_or(u32::MAX)));
        if let Some(number) = self.settings.force {
            let variant = Variant::new(host, number);
            return Ok(Plan { key: of.key(), peel, variant, figure: None, length, growth });
        }
        eligible::check_frequency(host, of).map_err(refused)?;
        if is_search {
            eligible::check_share(host, of, work).map_err(refused)?;
        }
        let (variant, figure) = self.priced(host, |pricer| pricer.price(&recipe, &layout))?;
        Ok(Plan { key: of.key(), peel, variant, figure: Some(figure), length, growth })
    }

    fn examine<'ir>(
        &self,
        host: &'ir Host,
        of: Loop<'ir>,
    ) -> Result<(Recipe<'ir>, Layout<'ir>), Refusal> {
        eligible::check_pragmas(of)?;
        let recipe = recognise(host, of)?;
        eligible::check_unrolling(of, &recipe)?;
        if !recipe.work.rules().iter().all(|rule| self.settings.rules.contains(rule)) {
            return Err("its rule is switched off");
        }
        if let Work::Search(_) = recipe.work {
            if self.settings.is_pre_link {
                return Err("a search is vectorised at the link, after all inlining");
            }
            if eligible::loads_pointers(&host.loop_blocks(of)) {
                return Err("it searches a list of pointers, and those are mostly short");
            }
            granule(host.function())
                .ok_or("it is not known to be safe to read ahead on this system")?;
        }
        let layout = lay_out(host, &recipe)?;
        Ok((recipe, layout))
    }

    /// What `price` gives, if vector code wins by the margin.
    fn priced(
        &mut self,
        host: &Host,
        price: impl FnOnce(&mut Pricer) -> Result<(Variant, Figure), String>,
    ) -> Result<(Variant, Figure), Remark> {
        let priced = timed("PolarityPrice", || {
            let prober = Prober::new(host, self.backends, self.settings.level)?;
            price(&mut Pricer { host, prober, trace: self.trace })
        });
        let (choice, figure) = priced
            .map_err(|why| Remark::missed("NotPriced", "not priced: ").value("Reason", why))?;
        let [stock, ours] = figure.amounts;
        match ours * LOOP_MARGIN <= stock {
            true => Ok((choice, figure)),
            false => {
                Err(Remark::missed("NotCheaper", "loop left to LLVM, as it would gain too little")
                    .figure(&figure))
            }
        }
    }

    /// Vectorises one loop. The function may change even if that fails.
    pub fn apply(&mut self, host: &mut Host, plan: &Plan) -> Option<Gain> {
        host.prepare_loop(plan.key, plan.peel).then_some(())?;
        let of = host.find_loop(plan.key)?;
        let place = eligible::comparison(&host.loop_blocks(of)).unwrap_or(of.header().terminator());
        let (recipe, layout) = or_warn(host, || {
            self.examine(host, of).map_err(|why| refused(why).emit(host, place, self.trace)).ok()
        })?;
        // Preparing a loop can simplify it into one of another kind, which the peeling does not fit.
        (plan.peel > 0 || recipe.carried.is_empty() && !matches!(recipe.work, Work::Search(_)))
            .then_some(())?;
        let gain = self.announce(host, place, &recipe.work.rules(), plan.figure);
        // A word that is not full is still LLVM's to vectorise.
        let is_finished = !matches!(recipe.work, Work::Words { .. });
        let old_blocks = host.function().blocks().count();
        let main_loops = rewrite::rewrite(host, of, &recipe, &layout, plan.variant, plan.length);
        drop((recipe, layout));
        host.invalidate();

        let new_loops = host
            .function()
            .blocks()
            .skip(old_blocks + 1)
            .filter_map(|block| host.loop_of(block).filter(|own| own.header() == block));
        for own in new_loops.chain(host.find_loop(plan.key)) {
            if is_finished {
                own.add_hint("llvm.loop.isvectorized");
            }
            if is_finished && eligible::hint(own, eligible::UNROLL_COUNT).is_none() {
                own.add_hint("llvm.loop.unroll.disable");
            }
            if !main_loops.contains(&own.key()) {
                own.add_hint(MINOR_LOOP);
            }
        }
        Some(gain)
    }

    /// Vectorises the words that are packed without a loop.
    pub fn pack_unrolled<'ir>(&mut self, host: &'ir Host) -> Vec<Gain> {
        let blocks = host.function().blocks().filter(|_| self.settings.rules.contains(&pack::RULE));
        let plans: Vec<_> = or_warn(host, || {
            let words = Vec::from_iter(blocks.flat_map(|block| unrolled::find(host, block)));
            let mut plan = |found: &Unrolled<'_>| {
                self.plan_word(host, found)
                    .map_err(|remark| remark.emit(host, found.root, self.trace))
                    .ok()
            };
            words.into_iter().filter_map(|found| Some((plan(&found)?, found))).collect()
        });
        let apply = |((lanes, variant, figure), found): (_, Unrolled<'ir>)| {
            found.replace(host, lanes, variant);
            self.announce(host, found.root, &[pack::RULE], figure)
        };
        plans.into_iter().map(apply).collect()
    }

    fn plan_word(
        &mut self,
        host: &Host,
        found: &Unrolled,
    ) -> Result<(u32, Variant, Option<Figure>), Remark> {
        let (code, word) = (&found.code, &found.word);
        host.loop_of(found.root.block())
            .map_or(Ok(()), eligible::check_pragmas)
            .map_err(refused)?;
        let lanes = layout::lanes(host, &code.exprs, &[word.mask]).map_err(refused)?;
        if let Some(number) = self.settings.force {
            return Ok((lanes, Variant::new(host, number), None));
        }
        if eligible::is_cold(host, found.root.block()) {
            return Err(refused("it is cold"));
        }
        let shape = Shape::of(word.size(), lanes);
        let (variant, figure) = self.priced(host, |pricer| pricer.word(code, word, shape))?;
        Ok((lanes, variant, Some(figure)))
    }

    fn announce(
        &self,
        host: &Host,
        place: Instruction,
        used: &[&str],
        figure: Option<Figure>,
    ) -> Gain {
        let rules =
            Vec::from_iter(RULES.iter().copied().filter(|rule| used.contains(rule))).join(", ");
        let remark = Remark::passed("Vectorized", "vectorised with ").value("Rules", &rules);
        match &figure {
            Some(figure) => remark.figure(figure),
            None => remark.text(": forced"),
        }
        .emit(host, place, self.trace);
        Gain { rules, location: place.location(), figure }
    }
}

fn refused(why: Refusal) -> Remark {
    Remark::missed("NotVectorized", "loop left to LLVM, as ").value("Reason", why)
}
