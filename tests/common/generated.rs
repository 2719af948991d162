//! Draws loops in C from the grammar in `loops.c.in`.

use super::cases::Case;
use super::template::{Draw, Random};

pub struct Loop {
    pub title: &'static str,
    /// The percentage of its kind that has to be vectorised.
    pub share: usize,
    pub body: String,
    /// Those of an element and of an output.
    types: [String; 2],
}

impl Loop {
    pub fn of(element: &str, body: &str) -> Self {
        Self { title: "", share: 0, body: body.into(), types: [element.into(), element.into()] }
    }
}

/// Some of each kind.
pub fn loops(random: &mut Random) -> Vec<Loop> {
    let mut loops = Vec::new();
    for case in Case::all_in(include_str!("loops.c.in")) {
        for drawn in 0.. {
            let mut draw = Draw::new(random.number());
            draw.define(case.shared);
            let template = draw.define(case.template);
            if drawn == draw.expand("$draws").parse().unwrap() {
                break;
            }
            let (share, types) =
                (draw.expand("$share"), ["$T", "$O"].map(|name| draw.expand(name)));
            let body = draw.expand(&template);
            loops.push(Loop { title: case.title, share: share.parse().unwrap(), body, types });
        }
    }
    loops
}

/// The functions `f0` and so on, and a `table` of them. Arrays of different types may overlap only
/// if the code `aliases_freely`.
pub fn source(loops: &[Loop], table: &str, aliases_freely: bool) -> String {
    let (mut text, mut rows) = (include_str!("kernel.h").to_owned(), String::new());
    for (number, Loop { body, types: [element, output], .. }) in loops.iter().enumerate() {
        text += &format!(
            "static word f{number}(PARAMETERS({element}, {output})) {{\n  typedef {element} T; \
             typedef {output} O; T k = key;\n{body}}}\n"
        );
        let is_float = u8::from(["float", "double"].contains(&&**element));
        let is_bytes = element.ends_with("char") && output.ends_with("char");
        let may_overlap = u8::from(aliases_freely || is_bytes);
        rows += &format!(
            "{{(void *)f{number}, sizeof({element}), sizeof({output}), {is_float}, {may_overlap}}}, "
        );
    }
    text + &format!("const struct kernel {table}[] = {{{rows}{{0}}}};\n")
}
