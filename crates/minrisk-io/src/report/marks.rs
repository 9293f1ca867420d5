//! The marks that tell series apart.

use maud::{Markup, html};

/// Each series has a colour, a dash and a shape of its own.
pub const SERIES: usize = 7;
const SHAPES: [&str; SERIES] = [
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m0-4.2l4 7h-8z",
    "m-3-3h6v6h-6z",
    "m0-4.3l4.3 4.3-4.3 4.3-4.3-4.3z",
    "m0 4.2l4-7h-8z",
    "m-1.3-4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z",
    "m4.2 0l-7 4v-8z",
];

pub fn dots(points: impl IntoIterator<Item = [f64; 2]>, series: usize) -> Markup {
    let path: String = points.into_iter().map(|[x, y]| format!("M{x} {y}{}", SHAPES[series % SERIES])).collect();
    html! { path class={ "dots s" (series % SERIES) } d=(path) {} }
}
