//! Draws functions from the cases of a template file.

use super::template::{Draw, Random};

/// A part of a template file, from one `== title` to the next.
pub struct Case<'a> {
    pub title: &'a str,
    /// The definitions at the top of the file.
    pub shared: &'a str,
    pub template: &'a str,
}

impl<'a> Case<'a> {
    pub fn all_in(file: &'a str) -> Vec<Self> {
        let mut parts = file.split("\n== ");
        let shared = parts.next().unwrap();
        let case = |part: &'a str| {
            let (title, template) = part.split_once('\n').unwrap();
            Self { title, shared, template }
        };
        parts.map(case).collect()
    }

    pub fn is(&self, tag: &str) -> bool {
        self.title.contains(&format!("[{tag}]"))
    }

    /// The functions for one seed, as many as `$draws` says. Every third is narrow enough to be
    /// proved for `undef` as well, unless the file asks for another width.
    pub fn functions(&self, random: &mut Random) -> Vec<String> {
        let count = self.define(0, "").0.expand("$draws").parse().unwrap();
        let widths = ["$W = 3", "", ""].into_iter().cycle().take(count);
        let function = |width| {
            let (mut draw, template) = self.define(random.number(), width);
            let body = draw.expand(&template);
            draw.function(&body)
        };
        widths.map(function).collect()
    }

    fn define(&self, seed: u64, defaults: &str) -> (Draw, String) {
        let mut draw = Draw::new(seed);
        draw.define(defaults);
        draw.define(self.shared);
        let template = draw.define(self.template);
        (draw, template)
    }
}
