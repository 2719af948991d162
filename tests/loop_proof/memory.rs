//! Bytes at known addresses, with unknown contents.

use std::collections::BTreeMap;

use crate::common::prover::lane::Lane;
use crate::common::prover::term::Term;
use crate::simplify::Simplifier;

#[derive(Clone)]
pub struct Byte {
    pub value: Lane,
    /// Under what condition it has been read, and written.
    pub is_read: Term,
    pub is_written: Term,
}

/// All paths share one memory. Their conditions exclude each other, so their order does not matter.
#[derive(Default)]
pub struct Memory(pub BTreeMap<u64, Byte>);

/// The address whose first contents `term` stands for.
pub fn address_of(term: &Term) -> Option<u64> {
    term.0.head.strip_prefix("byte.")?.parse().ok()
}

impl Memory {
    pub fn with(bytes: &BTreeMap<u64, u8>) -> Self {
        let known = |(&address, &byte): (&u64, &u8)| {
            let value = Lane::defined(Term::number(byte.into(), 8));
            (address, Byte { value, is_read: Term::truth(false), is_written: Term::truth(false) })
        };
        Self(bytes.iter().map(known).collect())
    }

    pub fn byte(&self, address: u64) -> Byte {
        self.0.get(&address).cloned().unwrap_or_else(|| Byte {
            value: Lane::input(&format!("byte.{address}"), &[], 8),
            is_read: Term::truth(false),
            is_written: Term::truth(false),
        })
    }

    pub fn read(&mut self, address: u64, path: &Term, terms: &mut Simplifier) -> Lane {
        let mut byte = self.byte(address);
        byte.value = terms.lane(&byte.value);
        byte.is_read = terms.term(&(byte.is_read | path.clone()));
        self.0.insert(address, byte.clone());
        byte.value
    }

    pub fn write(&mut self, address: u64, value: &Lane, path: &Term, terms: &mut Simplifier) {
        let mut byte = self.byte(address);
        byte.value = terms.lane(&Lane::pick(path, value, &byte.value));
        byte.is_written = terms.term(&(byte.is_written | path.clone()));
        self.0.insert(address, byte);
    }
}
