//! Punctual and area lights, their clusters and their shadow maps.

pub mod cascade;
pub mod cluster;
pub mod ltc;
pub mod punctual;
pub mod shadow;
