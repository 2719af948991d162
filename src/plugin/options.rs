//! The one option grammar: `key=value` items, separated by `;`.

use super::report::Destination;
use crate::diagnostics::readable_name;
use crate::llvm::Function;
use crate::loops;
use crate::policy::{BUDGETS, Budgets};
use crate::respell::rules::{self, Rule};
use crate::respell::{self, Judge};
use once_cell::sync::Lazy;

#[derive(Clone, Copy, Debug, PartialEq)]
enum CostSource {
    Measured,
    Tti,
}

/// A list of names to take, and of names (written with `-`) to leave out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    only: Option<Vec<String>>,
    except: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    cost: CostSource,
    rules: Selection,
    functions: Selection,
    force: Option<usize>,
    pub report: Option<Destination>,
    pub trace: bool,
    level: Option<u8>,
    budgets: Budgets,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cost: CostSource::Measured,
            rules: Selection::default(),
            functions: Selection::default(),
            force: None,
            report: None,
            trace: false,
            level: None,
            budgets: BUDGETS,
        }
    }
}

type Setter = fn(&mut Options, &str) -> Result<(), String>;

const KEYS: &[(&str, Setter)] = &[
    ("cost", |o, v| {
        choose(v, &[("measured", CostSource::Measured), ("tti", CostSource::Tti)])
            .map(|c| o.cost = c)
    }),
    ("rules", |o, v| rule_selection(v).map(|s| o.rules = s)),
    ("functions", |o, v| Selection::parse(v).map(|s| o.functions = s)),
    ("force", |o, v| if v.is_empty() { Ok(0) } else { count(v) }.map(|n| o.force = Some(n))),
    ("report", |o, v| destination(v).map(|d| o.report = d)),
    ("trace", |o, v| switch(v).map(|on| o.trace = on).ok_or("expected on or off".into())),
    ("level", |o, v| choose(v, &[("1", 1), ("2", 2), ("3", 3)]).map(|n| o.level = Some(n))),
    ("region-size", |o, v| count(v).map(|n| o.budgets.region_size = n)),
    ("probe-budget", |o, v| count(v).map(|n| o.budgets.probe_budget = n)),
    ("function-size", |o, v| count(v).map(|n| o.budgets.function_size = n)),
];

impl Options {
    /// The options from the environment, then the command line, then the pass's parameters.
    pub fn gather(command_line: &str, parameters: &str) -> Result<Self, String> {
        // A host's threads each set up passes, and must not read the environment while it changes.
        static ENVIRONMENT: Lazy<Result<Options, String>> = Lazy::new(|| {
            let text = std::env::var_os("POLARITY_OPTIONS").unwrap_or_default();
            Options::default().with("POLARITY_OPTIONS", &text.to_string_lossy())
        });
        ENVIRONMENT
            .clone()?
            .with("-polarity-options", command_line)?
            .with("polarity<...>", parameters)
    }

    fn with(mut self, source: &str, text: &str) -> Result<Self, String> {
        self.read(text).map(|()| self).map_err(|error| format!("{source}: {error}"))
    }

    /// Reads `text` over what is already set.
    fn read(&mut self, text: &str) -> Result<(), String> {
        for item in
            text.split(';').flat_map(split_at_keys).map(str::trim).filter(|item| !item.is_empty())
        {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            let (key, value) = (key.trim(), value.trim());
            let set =
                choose(key, KEYS).map_err(|valid| format!("unknown option '{key}'; {valid}"))?;
            set(self, value)
                .map_err(|valid| format!("invalid value '{value}' for option '{key}'; {valid}"))?;
        }
        Ok(())
    }

    /// `functions=` takes a symbol, or a demangled name without its parameters.
    pub fn admits(&self, function: Function) -> bool {
        self.functions == Selection::default() || {
            let name = readable_name(*function);
            self.functions.admits_any(&[&function.name(), name.split('(').next().unwrap_or(&name)])
        }
    }

    pub fn respell_settings(&self, host_level: u8) -> respell::Settings {
        let judge = match (self.force, self.cost) {
            (Some(number), _) => Judge::Forced(number),
            (None, CostSource::Tti) => Judge::Tti,
            (None, CostSource::Measured) => Judge::Backend,
        };
        let level = self.level.unwrap_or(host_level);
        respell::Settings { rules: self.rules(), judge, budgets: self.budgets, level }
    }

    pub fn loops_settings(
        &self,
        host_level: u8,
        is_pre_link: bool,
        veto: Option<&'static str>,
    ) -> loops::Settings {
        let is_on = |rule: &&str| self.cost == CostSource::Measured && self.rules.admits(rule);
        let rules = loops::RULES.iter().copied().filter(is_on).collect();
        loops::Settings {
            rules,
            force: self.force,
            level: self.level.unwrap_or(host_level),
            is_pre_link,
            veto,
        }
    }

    fn rules(&self) -> Vec<&'static Rule> {
        let all = match self.cost {
            CostSource::Measured => rules::ALL,
            CostSource::Tti => &[&rules::SINGLE_USE],
        };
        all.iter().copied().filter(|rule| self.rules.admits(rule.name)).collect()
    }
}

/// People also separate options by spaces or commas, so a new item starts wherever a key does.
fn split_at_keys(text: &str) -> Vec<&str> {
    let is_gap = |c: char| c == ',' || c.is_whitespace();
    let mut items = Vec::new();
    let mut start = 0;
    for (at, gap) in text.match_indices(is_gap) {
        let (item, rest) = (text[start..at].trim(), &text[at + gap.len()..]);
        let word = rest.split(|c| c == '=' || is_gap(c)).next().unwrap_or("");
        let is_of = |name: &str| {
            item.split_once('=').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case(name))
        };
        // A path may hold any word, and a comma joins any symbols, so there a key needs its `=`.
        let is_joined = gap == "," || item.ends_with([',', '+']);
        let may_be_text = is_of("report") || is_of("functions") && is_joined;
        let has_value = rest[word.len()..].trim_start().starts_with('=');
        if choose(word, KEYS).is_ok() && !item.ends_with('=') && (has_value || !may_be_text) {
            items.push(item.trim_end_matches(is_gap));
            start = at + gap.len();
        }
    }
    items.push(&text[start..]);
    items
}

fn choose<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word.replace('_', "-")));
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        format!("expected one of: {}", names.join(", "))
    })
}

fn switch(text: &str) -> Option<bool> {
    match &*text.to_ascii_lowercase() {
        "" | "1" | "on" | "yes" | "true" => Some(true),
        "0" | "off" | "no" | "false" | "none" => Some(false),
        _ => None,
    }
}

/// Words that people use for a switch or a stream are not taken for the name of a file.
fn destination(text: &str) -> Result<Option<Destination>, String> {
    if let Some(is_on) = switch(text) {
        return Ok(is_on.then_some(Destination::Stderr));
    }
    match &*text.to_ascii_lowercase() {
        "stderr" => Ok(Some(Destination::Stderr)),
        "-" | "stdout" => {
            Err("standard output may carry the compiler's own; expected on, off or a path".into())
        }
        _ => Ok(Some(Destination::File(text.into()))),
    }
}

fn count(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| "expected a whole number".into())
}

/// A selection in which groups, and other ways of writing a name, have become rule names.
fn rule_selection(text: &str) -> Result<Selection, String> {
    let names = || rules::ALL.iter().map(|rule| rule.name).chain(loops::RULES.iter().copied());
    // Each word stands for the rules whose names start in some way.
    let mut words: Vec<(&str, &str)> = names().map(|name| (name, name)).collect();
    words.extend([("count", "count-"), ("loops", "loops-"), ("all", ""), ("none", "none")]);
    let expand = |list: Vec<String>| -> Result<Vec<String>, String> {
        let starts = list.iter().map(|word| {
            choose(word, &words).map_err(|valid| format!("unknown rule '{word}', {valid}"))
        });
        let starts = starts.collect::<Result<Vec<_>, _>>()?;
        Ok(names()
            .filter(|name| starts.iter().any(|start| name.starts_with(start)))
            .map(String::from)
            .collect())
    };
    let Selection { only, except } = Selection::parse(text)?;
    Ok(Selection { only: only.map(expand).transpose()?, except: expand(except)? })
}

impl Selection {
    fn parse(text: &str) -> Result<Self, String> {
        let mut selection = Self::default();
        for word in text
            .split(|c: char| c == '+' || c == ',' || c.is_whitespace())
            .filter(|word| !word.is_empty())
        {
            match word.strip_prefix('-') {
                Some(name) => selection.except.push(name.into()),
                None => selection.only.get_or_insert_default().push(word.into()),
            }
        }
        match selection == Self::default() {
            true => Err("expected names joined by '+'".into()),
            false => Ok(selection),
        }
    }

    fn admits(&self, name: &str) -> bool {
        self.admits_any(&[name])
    }

    /// For something that goes by several names.
    fn admits_any(&self, names: &[&str]) -> bool {
        let has = |list: &Vec<String>| list.iter().any(|listed| names.contains(&&**listed));
        self.only.as_ref().is_none_or(has) && !has(&self.except)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Options, String> {
        let mut options = Options::default();
        options.read(text).map(|()| options)
    }

    fn rule_names(text: &str) -> Vec<&'static str> {
        read(text).unwrap().rules().iter().map(|rule| rule.name).collect()
    }

    #[test]
    fn options_are_read_as_people_type_them() {
        let plain = read("cost=tti;rules=invert+bias;region-size=9;report");
        assert_eq!(plain.as_ref().unwrap().budgets.region_size, 9);
        for typed in [
            " Cost = TTI ; RULES = Invert, bias ; region_size = 9 ; report ;",
            "cost=tti rules=invert bias region-size=9 report",
            "cost=tti, rules=invert,bias,region-size=9,report",
        ] {
            assert_eq!(read(typed), plain, "{typed}");
        }
    }

    #[test]
    fn paths_and_symbols_keep_their_case_and_spaces() {
        let options = read("report = /My Files/out, my report; functions=Main+-x").unwrap();
        assert_eq!(options.report, Some(Destination::File("/My Files/out, my report".into())));
        assert!(options.functions.admits("Main") && !options.functions.admits("main"));
    }

    #[test]
    fn a_symbol_may_be_spelled_like_an_option() {
        for typed in ["functions=f,force", "functions=f, force", "functions=f + force"] {
            let options = read(typed).unwrap();
            assert!(options.force.is_none() && options.functions.admits("force"), "{typed}");
        }
        assert_eq!(read("functions=f,force=2").unwrap().force, Some(2));
        assert_eq!(read("functions=f report").unwrap().report, Some(Destination::Stderr));
    }

    #[test]
    fn a_switch_is_not_a_file() {
        let report = |text| read(text).map(|options| options.report);
        assert_eq!(report("report;report=OFF"), Ok(None));
        assert_eq!(report("report=1"), Ok(Some(Destination::Stderr)));
        assert_eq!(report("report=stderr"), Ok(Some(Destination::Stderr)));
        assert_eq!(report("report=./off"), Ok(Some(Destination::File("./off".into()))));
        assert!(report("report=stdout").is_err());
    }

    #[test]
    fn rules_are_selected_by_name_and_by_group() {
        assert_eq!(
            rule_names("rules=bias+count,-count-join"),
            ["count-hoist", "count-step", "bias"]
        );
        assert_eq!(rule_names("rules=-bias").len(), rules::ALL.len() - 1);
        assert!(rule_names("rules=none").is_empty());
    }

    #[test]
    fn errors_name_the_cause_and_the_choices() {
        for (text, cause, choice) in [
            ("costs=tti", "'costs'", "probe-budget"),
            ("cost=free", "'free'", "measured, tti"),
            ("rules=invert+flip", "'flip'", "strictness"),
            ("region-size=-1", "'-1'", "whole number"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(cause) && error.contains(choice), "{error}");
        }
    }
}
