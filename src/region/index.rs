//! Indices of nodes and blocks. Those of a whole function and those of a region cut from it are
//! different types.

use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;

/// What an index counts within.
pub trait Space: Copy + Debug + Ord + Hash + 'static {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InFunction {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InRegion {}

impl Space for InFunction {}
impl Space for InRegion {}

macro_rules! indices {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name<S = InRegion>(usize, PhantomData<S>);

        impl<S: Space> $name<S> {
            pub fn new(index: usize) -> Self {
                Self(index, PhantomData)
            }

            pub fn index(self) -> usize {
                self.0
            }
        }
    )*};
}

indices!(Id, Block);
