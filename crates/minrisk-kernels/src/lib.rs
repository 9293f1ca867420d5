//! The inner loops of minrisk, compiled for each instruction set, and their spread over threads.
//!
//! This crate serves minrisk's other crates, and may change in any release.
//!
//! ```
//! use minrisk_kernels::{math::dot, parallel::sweep};
//!
//! let x: Vec<f64> = (0..1000).map(f64::from).collect();
//! let squares: f64 = sweep(x.len(), 64, |rows| dot(&x[rows.clone()], &x[rows]));
//! assert_eq!(squares, 332_833_500.0); // the same bits on any number of threads
//! ```

#![allow(unsafe_code)]

pub mod histogram;
mod isa;
mod lanes;
pub mod math;
mod pages;
pub mod parallel;
pub mod pool;
mod products;
pub mod sets;
pub mod shortlist;
mod transpose;
mod whitening;

pub use isa::{Isa, Upcoming, prefetch};
pub use pages::on_huge_pages;
pub use products::{Strided, dots, gram, gram_f32, product, product_f32};
pub use transpose::transpose;
pub use whitening::Whitener;
