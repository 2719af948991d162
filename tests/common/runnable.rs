//! Functions that a back end can compile and a driver can run: they load their inputs, store what
//! they show, and make no poison.

use super::cases::Case;
use super::template::{Draw, Random};

/// The bytes between one input or output and the next: enough for the widest vector.
const SLOT: usize = 256;

/// A draw with no way to make poison, and with lanes that about fill a register or two.
pub fn runnable_draw(seed: u64) -> Draw {
    let mut draw = Draw::new(seed);
    draw.define("$hole ~ 0\n$samesign =\n$wrap =\n$disjoint =\n$exact =\n$nneg =");
    draw.define("$fastmath ~ {|||nsz}\n$W = {8|16|32|64}");
    draw.define("$fixed = $fixed$W\n$scalable = vscale x $scalable$W");
    for (width, lanes) in [(8, 16), (16, 8), (32, 4), (64, 2)] {
        draw.define(&format!("$fixed{width} = {{{lanes}|{}}}", 2 * lanes));
        draw.define(&format!("$scalable{width} = {lanes}"));
    }
    draw
}

/// Gives an expanded body the inputs `%x`, `%y`, `%z`, `%f`, `%g`, `%h` and `%n`, and makes a store
/// of each `use`.
pub fn runnable(draw: &mut Draw, body: &str) -> String {
    let mut text =
        String::from("define signext i32 @f(ptr %in, ptr %out, i32 %length) #0 {\nentry:\n");
    let inputs = ["x $T", "y $T", "z $T", "f $F", "g $F", "h $F", "n i32"];
    for (slot, (name, ty)) in inputs.iter().filter_map(|it| it.split_once(' ')).enumerate() {
        text += &format!("  %{name}.at = getelementptr i8, ptr %in, i32 {}\n", SLOT * slot);
        text += &draw.expand(&format!("  %{name} = load {ty}, ptr %{name}.at, align 16\n"));
    }
    // The first slot is for a body's own stores.
    let mut written = SLOT;
    for line in body.split(['\n', ';']).map(str::trim) {
        if let Some(value) = line.strip_prefix("use ") {
            text += &format!("  %out{written} = getelementptr i8, ptr %out, i32 {written}\n");
            text += &format!("  store {value}, ptr %out{written}, align 16\n");
            written += SLOT;
        } else {
            text += &format!("  {line}\n");
        }
    }
    text + &format!("  ret i32 {written}\n}}\n")
}

/// The functions of `rules.ll.in` for one seed, each with the rule that it is meant for. A case's
/// own definitions come after `settings`.
pub fn rule_functions(random: &mut Random, settings: &str) -> Vec<(String, String)> {
    let mut functions = Vec::new();
    for case in Case::all_in(include_str!("rules.ll.in")) {
        let rule = case.title.split(':').next().unwrap();
        let mut draws = 1;
        let mut drawn = 0;
        while drawn < draws {
            let mut draw = runnable_draw(random.number());
            draw.define(case.shared);
            draw.define(settings);
            let template = draw.define(case.template);
            (draws, drawn) = (draw.expand("$draws").parse().unwrap(), drawn + 1);
            let body = draw.expand(&template);
            functions.push((rule.into(), runnable(&mut draw, &body)));
        }
    }
    functions
}
