//! Every formula of the renderer, written once and generic over the number type.
//!
//! The modules form layers: [`bsdf`] and [`tonemap`]; [`records`], [`geometry`], [`ibl`] and [`lights`]; [`material`];
//! [`shadowing`], [`lighting`] and [`effects`]; [`shading`] and [`path_tracing`]; and [`post`].

mod bilinear;
pub mod bindings;
pub mod bsdf;
pub mod custom;
pub mod debug_view;
pub mod effects;
pub mod floor;
pub mod fog;
pub mod g_buffer;
pub mod geometry;
pub mod ibl;
pub mod library;
pub mod lighting;
pub mod lights;
pub mod material;
pub mod mip_pyramid;
pub mod noise;
pub mod overlay;
pub mod path_tracing;
pub mod post;
pub mod records;
pub mod render_pass;
pub mod render_target;
pub mod sampling;
pub mod shading;
pub mod shadowing;
pub mod sobol;
pub mod texture;
pub mod tonemap;
