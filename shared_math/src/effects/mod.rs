//! Screen-space effects.

pub mod blur;
pub mod gather;
pub mod march;
pub mod ray_reflections;
pub mod ssao;
pub mod ssgi;
pub mod ssr;
