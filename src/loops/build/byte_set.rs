//! Tests whether bytes are in a set.

use crate::llvm::{Builder, Value};
use crate::loops::expr::{ByteSet, Lookup, Range};
use crate::region::{Binary, Cast, Lanes, Order, Predicate, Type};

#[derive(Clone, Copy)]
pub enum Spelling<'ir> {
    Ranges,
    /// Shuffles of small tables, where those take fewer operations.
    Lookup,
    /// A load from a table at this address, which only stands in for the source's in a price.
    Table(Value<'ir>),
}

pub fn is_in<'ir>(
    builder: &Builder<'ir>,
    set: ByteSet,
    bytes: Value<'ir>,
    spelling: Spelling<'ir>,
) -> Value<'ir> {
    let ty = bytes.ty().describe();
    let splat = |byte: u8| builder.splat(ty, byte.into());
    let lookup =
        set.shorter_lookup().filter(|_| ty.is_vector() && matches!(spelling, Spelling::Lookup));
    if let Some((lookup, is_complement)) = lookup {
        let is_member = match lookup {
            Lookup::Equal(table) => {
                let low = builder.binary(Binary::And, bytes, splat(15));
                builder.icmp(Predicate::EQ, builder.permute(sixteen(builder, table), low), bytes)
            }
            Lookup::Nibbles(tables) => {
                is_in_nibbles(builder, bytes, tables.map(|table| sixteen(builder, table)))
            }
        };
        return if is_complement { builder.not(is_member) } else { is_member };
    }
    if let Spelling::Table(table) = spelling {
        return is_in_table(builder, bytes, table);
    }
    let is_within = |Range { first, extra, ignored }| {
        let bytes =
            if ignored == 0 { bytes } else { builder.binary(Binary::Or, bytes, splat(ignored)) };
        match extra {
            0 => builder.icmp(Predicate::EQ, bytes, splat(first)),
            _ => builder.icmp(
                Predicate::new(Order::Le, false),
                builder.binary(Binary::Sub, bytes, splat(first)),
                splat(extra),
            ),
        }
    };
    let any = |set: ByteSet| {
        let tests = set.ranges().into_iter().map(is_within);
        tests.reduce(|a, b| builder.binary(Binary::Or, a, b)).expect("the set is not empty")
    };
    if (!set).range_operations() < set.range_operations() {
        builder.not(any(!set))
    } else {
        any(set)
    }
}

pub fn is_in_nibbles<'ir>(
    builder: &Builder<'ir>,
    bytes: Value<'ir>,
    tables: [Value<'ir>; 2],
) -> Value<'ir> {
    let splat = |byte| builder.splat(bytes.ty().describe(), byte);
    let [low, high] = [(tables[0], Binary::And, 15), (tables[1], Binary::LShr, 4)].map(
        |(table, kind, operand)| {
            builder.permute(table, builder.binary(kind, bytes, splat(operand)))
        },
    );
    builder.icmp(Predicate::NE, builder.binary(Binary::And, low, high), splat(0))
}

pub fn is_in_table<'ir>(builder: &Builder<'ir>, byte: Value<'ir>, table: Value<'ir>) -> Value<'ir> {
    let address = builder.offset(table, builder.cast(Cast::ZExt, byte, Type::int(32)));
    builder.icmp(Predicate::NE, builder.load(byte.ty(), address, 1), builder.splat(Type::int(8), 0))
}

pub fn sixteen<'ir>(builder: &Builder<'ir>, bytes: [u8; 16]) -> Value<'ir> {
    let lanes = bytes.into_iter().map(|byte| Some(i64::from(byte as i8))).collect();
    builder.constant(Type::int(8).with_lanes(Lanes::Fixed(16)), &lanes)
}
