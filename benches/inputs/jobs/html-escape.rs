//! Escapes each line of a text for HTML.
mod job;

fn main() {
    let input = job::input();
    job::time(|| {
        let mut output = Vec::with_capacity(2 * input.len());
        input.lines().for_each(|line| _ = html_escape::encode_text_to_vec(line, &mut output));
        output
    });
}
