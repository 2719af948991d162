//! Reads CSV, and writes it with tabs.
mod job;

fn main() {
    let input = job::input();
    job::time(|| {
        let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        for record in csv::Reader::from_reader(input.as_bytes()).records() {
            writer.write_record(&record.unwrap()).unwrap();
        }
        writer.into_inner().unwrap()
    });
}
