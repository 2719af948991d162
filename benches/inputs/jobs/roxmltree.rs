//! Loads XML and collects its text.
mod job;

fn main() {
    let input = job::input();
    job::time(|| {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&input, options).unwrap();
        let texts = document.descendants().filter(|node| node.is_text());
        String::from_iter(texts.filter_map(|node| node.text())).into_bytes()
    });
}
