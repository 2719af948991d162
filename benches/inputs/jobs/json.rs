//! Parses JSON and prints it again.
mod job;

fn main() {
    let input = job::input();
    job::time(|| json::parse(&input).unwrap().dump().into_bytes());
}
