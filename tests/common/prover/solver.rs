//! A running z3.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;

use super::term::{BOOL, Chooser, Node, Term};

/// Milliseconds after which z3 gives up: only there so that a test fails rather than hangs.
const PATIENCE: u32 = 120_000;

pub enum Answer {
    Never,
    /// With the inputs for which it happens.
    When(String),
    Unknown,
}

pub struct Solver {
    z3: Child,
    answers: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start() -> Self {
        let mut z3 = Command::new("z3")
            .arg("-in")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("z3 is installed");
        let answers = BufReader::new(z3.stdout.take().unwrap());
        Self { z3, answers }
    }

    /// Can the adversary make `goal` true, whatever the source chooses?
    pub fn can(&mut self, goal: &Term) -> Answer {
        let mut script = Script::default();
        let goal = script.name(goal);
        let mut formula =
            format!("{}{goal}{}", script.lets.concat(), ")".repeat(script.lets.len()));
        let mut tactic = "qfbv";
        if !script.source_choices.is_empty() {
            formula = format!("(forall ({}) {formula})", script.source_choices);
            // A few choices are quickest spelled out, one copy of the formula for each.
            tactic = match script.source_bits {
                ..=6 => "(then simplify (using-params elim-small-bv :max_bits 6) qfbv)",
                _ => "(then simplify smt)",
            };
        }
        let declarations = String::from_iter(script.declarations);
        let query = format!(
            "(push) {declarations} (assert {formula}) (check-sat-using (try-for {tactic} {PATIENCE}))"
        );
        let answer = match self.ask(&query).trim() {
            "unsat" => Answer::Never,
            "sat" => Answer::When(self.ask("(get-model)")),
            "unknown" => Answer::Unknown,
            error => panic!("z3: {error}\n{query}"),
        };
        self.send("(pop)");
        answer
    }

    fn send(&mut self, commands: &str) {
        let input = self.z3.stdin.as_mut().unwrap();
        input.write_all(format!("{commands}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, commands: &str) -> String {
        self.send(&format!("{commands} (echo \"over\")"));
        let lines = (&mut self.answers).lines().map(Result::unwrap);
        lines.take_while(|line| line != "over").map(|line| line + "\n").collect()
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // Closes z3's input, which ends it.
        self.z3.wait().unwrap();
    }
}

/// A term being written out, each shared part once.
#[derive(Default)]
struct Script {
    declarations: BTreeSet<String>,
    source_choices: String,
    source_bits: u32,
    lets: Vec<String>,
    names: HashMap<*const Node, String>,
}

impl Script {
    fn name(&mut self, Term(node): &Term) -> String {
        if let Some(name) = self.names.get(&Rc::as_ptr(node)) {
            return name.clone();
        }
        let head = match node.head.as_str() {
            "" => format!("choice{}", self.names.len()),
            head => head.into(),
        };
        let result = sort(node.width);
        match node.chooser {
            Some(Chooser::Adversary) => {
                let sorts: String = node.arguments.iter().map(|a| sort(a.width())).collect();
                self.declarations.insert(format!("(declare-fun {head} ({sorts}) {result})"));
            }
            Some(Chooser::Source) => {
                self.source_choices += &format!("({head} {result})");
                self.source_bits += node.width;
            }
            None => {}
        }
        let mut name = head;
        if !node.arguments.is_empty() {
            let arguments: Vec<_> = node.arguments.iter().map(|a| self.name(a)).collect();
            let application = format!("({name} {})", arguments.join(" "));
            name = format!("t{}", self.lets.len());
            self.lets.push(format!("(let (({name} {application}))\n"));
        }
        self.names.insert(Rc::as_ptr(node), name.clone());
        name
    }
}

fn sort(width: u32) -> String {
    match width {
        BOOL => "Bool".into(),
        _ => format!("(_ BitVec {width})"),
    }
}
