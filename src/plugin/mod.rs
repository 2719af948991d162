//! What a host sees: the entry point, the passes, their options and the report.

#[cfg(not(test))]
#[allow(unsafe_code, reason = "the functions that the host calls")]
mod entry;
mod options;
mod pipeline;
mod report;
