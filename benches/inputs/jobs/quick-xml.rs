//! A streaming filter: reads XML, unescapes its text, and writes it again.
mod job;
use quick_xml::events::{BytesText, Event};

fn main() {
    let input = job::input();
    job::time(|| {
        let mut reader = quick_xml::Reader::from_str(&input);
        let mut writer = quick_xml::Writer::new(Vec::with_capacity(2 * input.len()));
        loop {
            match reader.read_event().unwrap() {
                Event::Eof => return writer.into_inner(),
                Event::Text(text) => {
                    writer.write_event(Event::Text(BytesText::new(&text.unescape().unwrap())))
                }
                event => writer.write_event(event),
            }
            .unwrap();
        }
    });
}
