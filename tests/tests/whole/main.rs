//! The reader as a whole, on captures that were modelled, built by hand, damaged, or real.

mod built;
mod by_hand;
mod corpus;
mod damage;
mod graphics;
mod ledger;
mod model;
mod mutation;
mod outline;
mod runs;
mod tables;
mod writers;
