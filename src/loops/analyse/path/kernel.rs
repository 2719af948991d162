//! Makes a path's work on its elements into code that stands alone, and so can be shared.

use super::cycle::Action;
use super::pace::Pace;
use super::settle::Path;
use super::tables::looked_up;
use crate::loops::expr::{Access, Array, Code, Expr, Exprs, Op};
use crate::loops::refusal::{Outcome, STRIDED, TABLE_OF_VALUES, require};
use crate::policy::MOST_FIELDS;
use crate::region::{Binary, Cast, Lanes, Predicate, Type};
use std::collections::{BTreeSet, HashMap};

/// An array that a path steps through.
#[derive(Clone, Copy)]
pub struct Stream {
    /// The address of the first element that it visits.
    pub start: Expr,
    pub step: i64,
    pub bytes: i64,
}

/// Lane-wise code, and what the loop has to pass to it.
#[derive(Clone, Default)]
pub struct Kernel<'ir> {
    pub code: Code<'ir>,
    /// One for each of the code's arrays.
    pub streams: Vec<Stream>,
    /// What each [`Op::Argument`] is.
    pub arguments: Vec<Argument>,
    /// For [`Argument::Classes`]. Its streams are tables, and its position is a byte's value.
    pub classifier: Option<Box<Self>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    /// One of the path's expressions.
    Value(Expr),
    Byte(u8),
    Bytes([u8; 16]),
    /// The table of low nibbles that goes with [`ROW_BITS`], for the bytes in a mask of the classifier's.
    Classes(Expr),
}

/// The bit for each high nibble, in a set that is worked out at run time. The two cases of a letter
/// share one, and so do all bytes beyond ASCII. Where they differ, their union errs towards events.
pub const ROW_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 16, 64, 128, 128, 128, 128, 128, 128, 128, 128];

/// How the lanes of a mask relate to the iterations of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    pub backwards: bool,
    pub lanes_per_iteration: i64,
    /// An iteration also tests this many of the next one's lanes, as in a rotated loop.
    pub overlap: i64,
    /// Whether a lane may have a load that the source reaches only if that lane's own tests pass.
    pub has_lazy_load: bool,
    /// The bytes that are read before a record's first field, though the source skips them.
    pub padding: i64,
}

impl Geometry {
    /// Whether each iteration is the next lane up, and nothing more.
    pub fn is_plain(self) -> bool {
        self == Self {
            backwards: false,
            lanes_per_iteration: 1,
            overlap: 0,
            has_lazy_load: false,
            padding: 0,
        }
    }
}

impl<'ir> Kernel<'ir> {
    /// For the elements behind `roots`, which must be all that will be translated.
    pub fn new(exprs: &Exprs<'ir>, path: &Path<'ir>, roots: &[Expr]) -> Outcome<'ir, Self> {
        let mut kernel = Self::default();
        for load in path.paces.elements(exprs, roots) {
            let (address, bytes) = (exprs[load].args[0], i64::from(exprs[load].ty.bits() / 8));
            let step = path.paces.step(address).expect("it is an element");
            require(
                exprs[load].op != Op::Memory { is_pointer: true },
                "it searches a list of pointers, and those are mostly short",
            )?;
            require(step % bytes == 0, STRIDED)?;
            let alignment = path
                .cycle
                .accesses_to(address)
                .filter_map(|inst| inst.plain_alignment())
                .fold(bytes as u32, u32::min);
            match kernel.locate(exprs, address, step, bytes) {
                Some(Access { array, offset }) => {
                    if offset * step < 0 {
                        kernel.streams[array].start = address;
                    }
                    let known = &mut kernel.code.arrays[array].alignment;
                    *known = alignment.min(*known);
                }
                None => {
                    kernel.streams.push(Stream { start: address, step, bytes });
                    kernel.code.arrays.push(Array { alignment, fields: 1 });
                }
            }
        }
        Ok(kernel)
    }

    fn locate(&self, exprs: &Exprs, address: Expr, step: i64, bytes: i64) -> Option<Access> {
        self.streams.iter().enumerate().find_map(|(array, stream)| {
            let offset = exprs.distance(stream.start, address)?;
            let is_near = offset % bytes == 0 && offset.abs() <= step.abs() * MOST_FIELDS;
            (stream.step == step && stream.bytes == bytes && is_near)
                .then_some(Access { array, offset })
        })
    }

    /// The elements that each array moves on by in an iteration, if that is one number for all.
    pub fn elements_per_iteration(&self) -> Outcome<'ir, i64> {
        let mut all = self.streams.iter().map(|stream| stream.step / stream.bytes);
        let first = all.next().ok_or("it compares no array")?;
        require(all.all(|other| other == first), STRIDED).map(|()| first)
    }

    /// The same expression among the kernel's. Its invariants become arguments, and so does each
    /// value that steps, as its first value plus an [`Op::Induction`].
    pub fn translate(&mut self, exprs: &Exprs<'ir>, path: &Path<'ir>, expr: Expr) -> Expr {
        self.translate_with(exprs, path, expr, &mut HashMap::new())
    }

    fn translate_with(
        &mut self,
        exprs: &Exprs<'ir>,
        path: &Path<'ir>,
        expr: Expr,
        done: &mut HashMap<Expr, Expr>,
    ) -> Expr {
        if let Some(&new) = done.get(&expr) {
            return new;
        }
        let node = &exprs[expr];
        let new = match (node.op, path.paces.get(expr)) {
            (Op::Constant(_), _) => self.code.exprs.intern(node.op, node.ty, &[]),
            (Op::Invariant(value), _) if value.is_number() => {
                self.code.exprs.intern(node.op, node.ty, &[])
            }
            (_, Pace::Step(step)) => {
                let first = self.argument(Argument::Value(expr), node.ty);
                let rise = (step != 0).then(|| {
                    self.code.exprs.intern(Op::Induction { start: 0, step }, node.ty, &[])
                });
                rise.map_or(first, |rise| self.code.exprs.binary(Binary::Add, first, rise))
            }
            (Op::Memory { .. }, _) => {
                let step = path.paces.step(node.args[0]).expect("it is an element");
                let access = self.locate(exprs, node.args[0], step, (node.ty.bits() / 8).into());
                self.code.exprs.intern(
                    Op::Load(access.expect("it was among the roots")),
                    node.ty,
                    &[],
                )
            }
            (op, _) => {
                let args = Vec::from_iter(
                    node.args.iter().map(|&arg| self.translate_with(exprs, path, arg, done)),
                );
                match op {
                    Op::Offset => self.code.exprs.make(Op::Binary(Binary::Add), node.ty, &args),
                    _ => self.code.exprs.make(op, node.ty, &args),
                }
            }
        };
        done.insert(expr, new);
        new
    }

    fn argument(&mut self, argument: Argument, ty: Type) -> Expr {
        if !self.arguments.contains(&argument) {
            self.arguments.push(argument);
        }
        let number = self.arguments.iter().position(|&known| known == argument);
        self.code.exprs.intern(Op::Argument(number.expect("it has been added")), ty, &[])
    }

    /// The path's expressions that it is passed.
    pub fn operands(&self) -> Vec<Expr> {
        let own = self.arguments.iter().filter_map(|argument| match *argument {
            Argument::Value(expr) => Some(expr),
            _ => None,
        });
        own.chain(self.classifier.iter().flat_map(|classifier| classifier.operands())).collect()
    }

    /// [`Self::translate`] for a test, which may then fail more lanes than the source's.
    fn translate_test(
        &mut self,
        exprs: &Exprs<'ir>,
        path: &Path<'ir>,
        test: Expr,
    ) -> Outcome<'ir, Expr> {
        if exprs.tables(&[test]).next().is_none() {
            return Ok(self.translate(exprs, path, test));
        }
        let byte = looked_up(exprs, &path.paces, test).ok_or(TABLE_OF_VALUES)?;
        let events = self.classifier.get_or_insert_default().classify(exprs, path, test, byte);
        let byte = self.translate(exprs, path, byte);
        let is_event =
            self.in_nibbles(byte, [Argument::Classes(events), Argument::Bytes(ROW_BITS)]);
        Ok(self.code.exprs.not(is_event))
    }

    /// The mask of the values of `byte` that fail `test`.
    fn classify(&mut self, exprs: &Exprs<'ir>, path: &Path<'ir>, test: Expr, byte: Expr) -> Expr {
        let value = self.code.exprs.intern(Op::Induction { start: 0, step: 1 }, Type::int(8), &[]);
        let mut done = HashMap::from([(byte, value)]);
        for entry in exprs.closure(&[test]) {
            let Some(start) = exprs.table(entry).and_then(|table| table.array) else { continue };
            let (ty, bytes) = (exprs[entry].ty, i64::from(exprs[entry].ty.bits() / 8));
            let access = self.locate(exprs, start, bytes, bytes).unwrap_or_else(|| {
                self.streams.push(Stream { start, step: bytes, bytes });
                self.code.arrays.push(Array { alignment: 1, fields: 1 });
                Access { array: self.streams.len() - 1, offset: 0 }
            });
            done.insert(entry, self.code.exprs.intern(Op::Load(access), ty, &[]));
        }
        let passes = self.translate_with(exprs, path, test, &mut done);
        self.code.exprs.not(passes)
    }

    fn in_nibbles(&mut self, byte: Expr, tables: [Argument; 2]) -> Expr {
        let [low, high] =
            tables.map(|table| self.argument(table, Type::int(8).with_lanes(Lanes::Fixed(16))));
        self.code.exprs.intern(Op::InNibbles, Type::int(1), &[byte, low, high])
    }

    /// Passes the sets of bytes behind `roots` as arguments where the target can take them so. Loops
    /// that differ only in those then share their code and their price.
    pub fn share_sets(&mut self, roots: &mut [Expr], looks_up: bool) {
        let mut new = HashMap::new();
        for mask in self.code.exprs.closure(roots) {
            let exprs = &self.code.exprs;
            let is_test = matches!(exprs[mask].op, Op::InSet(_) | Op::ICmp(_));
            let Some((byte, set)) = is_test
                .then(|| exprs.as_byte_set(mask))
                .flatten()
                .filter(|test| exprs[test.0].loads)
            else {
                continue;
            };
            let mut either = [(set, false), (!set, true)].into_iter();
            let only = either.clone().find(|(set, _)| set.members().count() == 1);
            let (shared, is_complement) = if let Some((set, is_complement)) = only {
                let member = set.members().next().expect("it has one");
                let member = self.argument(Argument::Byte(member), Type::int(8));
                (self.code.exprs.icmp(Predicate::EQ, byte, member), is_complement)
            } else if let Some((tables, is_complement)) =
                either.find_map(|(set, is_complement)| Some((set.nibbles()?, is_complement)))
                && looks_up
                && matches!(exprs[mask].op, Op::InSet(_))
            {
                (self.in_nibbles(byte, tables.map(Argument::Bytes)), is_complement)
            } else {
                continue;
            };
            new.insert(mask, if is_complement { self.code.exprs.not(shared) } else { shared });
        }
        roots.iter_mut().for_each(|root| *root = self.code.exprs.substitute(*root, &mut new));
    }

    /// Where in the order of its visits a test of the kernel's first looks.
    fn position(&self, test: Expr) -> i64 {
        let place = |(Access { array, offset }, bytes)| {
            (array, offset / bytes * self.streams[array].step.signum())
        };
        self.code.exprs.loads(&[test]).into_iter().map(place).min().map_or(0, |first| first.1)
    }

    /// The mask of the lanes that pass all of `path`'s tests of elements. It may fail a lane that the
    /// source would pass, as the original loop has the last word. Masks that are `counted` have to
    /// be exact, so with those each lane is one iteration.
    pub fn quiet_mask(
        &mut self,
        exprs: &mut Exprs<'ir>,
        path: &Path<'ir>,
        counted: &[Expr],
        big_endian: bool,
    ) -> Outcome<'ir, (Expr, Geometry)> {
        let (sources, elements) = (path.data_tests(), self.elements_per_iteration()?);
        let tests = sources.iter().map(|&test| self.translate_test(exprs, path, test));
        let tests = tests.collect::<Outcome<Vec<_>>>()?;
        let positions = Vec::from_iter(tests.iter().map(|&test| self.position(test)));
        let last = positions.iter().copied().max().unwrap_or(0);
        let copies = elements.abs();
        let moved = |(&test, &position): (&Expr, &i64)| {
            (position, self.code.exprs.shift(test, -position * elements.signum()))
        };
        let moved = Vec::from_iter(tests.iter().zip(&positions).map(moved));
        let loads = self.code.exprs.loads(&Vec::from_iter(moved.iter().map(|test| test.1))).len();
        let of_copy = |copy: i64| {
            BTreeSet::from_iter(
                moved.iter().filter(|test| test.0 % copies == copy).map(|test| test.1),
            )
        };
        let all_of = |exprs: &mut Exprs, tests: BTreeSet<Expr>| exprs.all(&Vec::from_iter(tests));
        let masks = Vec::from_iter(
            Vec::from_iter((0..copies.min(last + 2)).map(of_copy))
                .into_iter()
                .map(|tests| all_of(&mut self.code.exprs, tests)),
        );
        let (backwards, overlap) = (elements < 0, last + 1 - copies);
        let is_unrolled = copies.count_ones() == 1
            && positions.iter().all(|&position| position >= 0)
            && overlap >= 0
            && masks.iter().all(|&mask| mask == masks[0]);
        require(counted.is_empty() || copies == 1, "it counts something in an unrolled loop")?;
        if is_unrolled && counted.is_empty() && (overlap == 0 || loads == 1) {
            let has_lazy_load = has_lazy_load(exprs, path, &sources, &positions);
            return Ok((
                masks[0],
                Geometry {
                    backwards,
                    lanes_per_iteration: copies,
                    overlap,
                    has_lazy_load,
                    padding: 0,
                },
            ));
        }
        let has_lazy_load = has_lazy_load(
            exprs,
            path,
            &[&sources, counted].concat(),
            &vec![0; tests.len() + counted.len()],
        );
        let mut geometry =
            Geometry { backwards, lanes_per_iteration: 1, overlap: 0, has_lazy_load, padding: 0 };
        let mut tests = tests;
        if copies > 1 {
            geometry.padding = self.take_records(exprs, &mut tests, big_endian)?;
        }
        Ok((self.code.exprs.all(&tests), geometry))
    }

    /// Has each lane take a record of its own, which ends with the last field that is tested. Returns
    /// the bytes that it has before the first.
    fn take_records(
        &mut self,
        exprs: &mut Exprs<'ir>,
        tests: &mut Vec<Expr>,
        big_endian: bool,
    ) -> Outcome<'ir, i64> {
        let (fields, loads) = (self.elements_per_iteration()?, self.code.exprs.loads(tests));
        let Stream { step, bytes, .. } = self.streams[0];
        let end = |array| {
            loads
                .iter()
                .filter(|load| load.0.array == array)
                .map(|load| load.0.offset + load.1)
                .max()
        };
        let is_alike = (0..self.streams.len())
            .all(|array| self.streams[array].step == step && end(array) == end(0));
        let padding = step - end(0).unwrap_or(0);
        require(
            (2..=MOST_FIELDS).contains(&fields) && is_alike && padding >= 0,
            "it takes a few bytes from each of many large records",
        )?;
        for (stream, array) in self.streams.iter_mut().zip(&mut self.code.arrays) {
            stream.start = exprs.offset(stream.start, -padding);
            array.fields = fields as u32;
        }
        tests.iter_mut().for_each(|test| *test = self.code.exprs.shift(*test, padding / bytes));
        if let Some(whole) = self.compare_whole_records(tests, big_endian) {
            *tests = vec![whole];
            self.streams.iter_mut().for_each(|stream| stream.bytes = step);
            self.code.arrays.iter_mut().for_each(|array| array.fields = 1);
        }
        Ok(padding)
    }

    /// Fields that are each compared for equality need not be taken apart.
    fn compare_whole_records(&mut self, tests: &[Expr], big_endian: bool) -> Option<Expr> {
        let (exprs, size) = (&mut self.code.exprs, self.streams[0].step);
        let ty = matches!(size, 2 | 4 | 8).then(|| Type::int(8 * size as u32))?;
        let zero = exprs.constant(ty, 0);
        let (mut expected, mut tested) = (zero, 0i64);
        for &test in tests {
            let (Op::ICmp(Predicate::EQ), &[field, value]) =
                (exprs[test].op, &exprs[test].args[..])
            else {
                return None;
            };
            let Op::Load(Access { array: 0, offset }) = exprs[field].op else { return None };
            let bits = i64::from(exprs[field].ty.bits());
            let shift = if big_endian { 8 * (size - offset) - bits } else { 8 * offset };
            let own = ((1 << bits) - 1) << shift;
            (exprs.is_invariant(value) && tested & own == 0).then_some(())?;
            let value = exprs.resize(value, ty.bits(), Cast::ZExt);
            let value = exprs.with(Binary::Shl, value, shift);
            (expected, tested) = (exprs.binary(Binary::Or, expected, value), tested | own);
        }
        let record = exprs.intern(Op::Load(Access { array: 0, offset: 0 }), ty, &[]);
        let record = exprs.with(Binary::And, record, tested);
        Some(exprs.icmp(Predicate::EQ, record, expected))
    }

    /// What identifies the code behind `roots`.
    pub fn fingerprint(&self, roots: &[Expr]) -> String {
        let (exprs, roots) = self.code.exprs.canonical(roots);
        let numbers = exprs.closure(&roots).into_iter().filter_map(|expr| match exprs[expr].op {
            Op::Invariant(value) => Some(value.text()),
            _ => None,
        });
        format!(
            "{}{roots:?}{:?}{:?}",
            exprs.listing(&roots),
            self.code.arrays,
            Vec::from_iter(numbers)
        )
    }
}

/// Whether some element is loaded only after a test of its own lane, or of a later one. Each of
/// `tests` belongs to the lane at its position, and so does the first load that it needs.
fn has_lazy_load(exprs: &Exprs, path: &Path, tests: &[Expr], positions: &[i64]) -> bool {
    let lane = |load: Expr| {
        let users = tests.iter().zip(positions).filter(|(test, _)| exprs.depends_on(**test, load));
        users.map(|(_, &position)| position).min()
    };
    let (mut tested, mut loaded) = (None, Vec::new());
    path.cycle.actions.iter().any(|&action| match action {
        Action::Test(test) | Action::Reached(test) if path.paces.get(test) == Pace::Element => {
            let position =
                tests.iter().position(|&known| known == test).map_or(i64::MAX, |at| positions[at]);
            tested = tested.max(Some(position));
            false
        }
        Action::Load(load) if path.paces.is_element(exprs, load) && !loaded.contains(&load) => {
            loaded.push(load);
            lane(load).is_some_and(|lane| tested >= Some(lane))
        }
        _ => false,
    })
}
