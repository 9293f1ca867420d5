//! An image's pixels, gradients, colours and textures. Histograms come as the roots of their shares.

use minrisk::vectorized;

use super::Picture;

/// Up to this side, every pixel is a feature.
const SMALL: usize = 32;
pub const SIDES: std::ops::RangeInclusive<usize> = 8..=192;
/// Cells along each side, and directions in each cell, of the gradients.
const CELLS: usize = 7;
const DIRECTIONS: usize = 9;
/// Ten kinds of pattern at each of four contrasts, and then twelve steepnesses.
const TEXTURE: usize = 52;
/// Twelve hues at three saturations and three values, sixteen greys, and sixteen saturations.
const COLOURS: usize = 140;

/// A square of values, row after row.
pub struct Plane {
    pub side: usize,
    pub values: Vec<f32>,
}

/// The widths of the four parts, for images that are seen at this side.
pub fn parts(side: usize) -> Vec<usize> {
    let pixels = if side <= SMALL { side * side + 32 } else { 96 };
    vec![pixels, CELLS * CELLS * DIRECTIONS, COLOURS, TEXTURE * scales(side)]
}

fn scales(side: usize) -> usize {
    1 + (side / 8).ilog2().min(3) as usize
}

pub fn of(picture: &Picture, side: usize) -> Vec<f32> {
    let (rgb, mut out) = (picture.square(side), Vec::with_capacity(parts(side).iter().sum()));
    let mut pyramid = vec![Plane::grey(&rgb)];
    while pyramid.len() < scales(side) {
        pyramid.push(pyramid[pyramid.len() - 1].halved());
    }
    out.extend(pyramid[0].means(if side <= SMALL { side } else { 8 }));
    out.extend(Plane::of(&rgb, |[r, g, _]| r - g).means(4));
    out.extend(Plane::of(&rgb, |[r, g, b]| b - (r + g) / 2.0).means(4));
    out.extend(gradients(pyramid.iter().find(|plane| plane.side <= 96).expect("a halved side")));
    out.extend(colours(&rgb));
    out.extend(pyramid.iter().flat_map(texture));
    out
}

impl Plane {
    fn of(rgb: &[[f32; 3]], value: impl Fn([f32; 3]) -> f32) -> Self {
        Self { side: rgb.len().isqrt(), values: rgb.iter().map(|&pixel| value(pixel)).collect() }
    }

    /// The luma of Rec. 601.
    pub fn grey(rgb: &[[f32; 3]]) -> Self {
        Self::of(rgb, |[r, g, b]| 0.299 * r + 0.587 * g + 0.114 * b)
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.side..][..self.side]
    }

    pub fn halved(&self) -> Self {
        let row = |y: usize| {
            let pairs = self.row(2 * y).as_chunks().0.iter().zip(self.row(2 * y + 1).as_chunks().0);
            pairs.map(|([a, b], [c, d]): (&[f32; 2], &[f32; 2])| (a + b + c + d) / 4.0)
        };
        Self { side: self.side / 2, values: (0..self.side / 2).flat_map(row).collect() }
    }

    /// Of `count` by `count` cells.
    fn means(&self, count: usize) -> impl Iterator<Item = f32> {
        let span = move |cell: usize| cell * self.side / count..(cell + 1) * self.side / count;
        (0..count * count).map(move |at| {
            let (rows, columns) = (span(at / count), span(at % count));
            let area = (rows.len() * columns.len()) as f32;
            rows.map(|y| self.row(y)[columns.clone()].iter().sum::<f32>()).sum::<f32>() / area
        })
    }

    /// For each pixel of a row that is not at the border, the eight around it in a circle, and then itself.
    #[inline(always)]
    fn around(&self, y: usize) -> [&[f32]; 9] {
        let at = |y: usize, x: usize| &self.row(y)[x..][..self.side - 2];
        [
            at(y, 2),
            at(y + 1, 2),
            at(y + 1, 1),
            at(y + 1, 0),
            at(y, 0),
            at(y - 1, 0),
            at(y - 1, 1),
            at(y - 1, 2),
            at(y, 1),
        ]
    }
}

/// Histograms of oriented gradients (Dalal and Triggs, 2005), each over the total of the cells around it.
fn gradients(plane: &Plane) -> Vec<f32> {
    let (side, mut cells) = (plane.side, [[[0.0; DIRECTIONS]; CELLS]; CELLS]);
    let (mut lengths, mut turns) = (vec![0.0; side - 2], vec![0.0; side - 2]);
    let cell_of: Vec<usize> = (0..side).map(|x| (2 * x + 1) * CELLS / (2 * side)).collect();
    for y in 1..side - 1 {
        let [right, _, below, _, left, _, above, ..] = plane.around(y);
        vectorized!(for x in 0..side - 2 {
            let (dx, dy) = (right[x] - left[x], below[x] - above[x]);
            (lengths[x], turns[x]) = ((dx * dx + dy * dy).sqrt(), DIRECTIONS as f32 * half_turns(dx, dy));
        });
        for ((&length, &turn), &column) in lengths.iter().zip(&turns).zip(&cell_of[1..]) {
            let (cell, lower) = (&mut cells[cell_of[y]][column], turn as usize);
            let past = length * (turn - lower as f32);
            cell[lower % DIRECTIONS] += length - past;
            cell[(lower + 1) % DIRECTIONS] += past;
        }
    }
    let totals = cells.map(|row| row.map(|cell| cell.iter().sum::<f32>()));
    let near = |at: usize| at.saturating_sub(1)..CELLS.min(at + 2);
    // Noise in a flat region is not blown up.
    let floor = 0.01 * (side as f32 / CELLS as f32).powi(2);
    let shares = |at: usize| {
        let (y, x) = (at / CELLS, at % CELLS);
        let around =
            totals[near(y)].iter().flat_map(|row| &row[near(x)]).sum::<f32>() / (near(y).len() * near(x).len()) as f32;
        cells[y][x].map(|sum| (sum / (around + floor)).sqrt())
    };
    (0..CELLS * CELLS).flat_map(shares).collect()
}

/// The angle of the line along (x, y), over π, to within 0.002.
#[inline(always)]
fn half_turns(x: f32, y: f32) -> f32 {
    let slope = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(1e-20);
    let eighth = slope * (0.25 + 0.087 * (1.0 - slope));
    let quarter = if y.abs() > x.abs() { 0.5 - eighth } else { eighth };
    if x * y < 0.0 { 1.0 - quarter } else { quarter }
}

fn colours(rgb: &[[f32; 3]]) -> impl Iterator<Item = f32> {
    let (mut counts, mut bins) = ([0u32; COLOURS], vec![[0u8; 3]; rgb.len()]);
    vectorized!(for (bins, &[r, g, b]) in bins.iter_mut().zip(rgb) {
        let (value, chroma) = (r.max(g).max(b), r.max(g).max(b) - r.min(g).min(b));
        let (start, rise) = if value == r {
            (6.0, g - b)
        } else if value == g {
            (8.0, b - r)
        } else {
            (10.0, r - g)
        };
        let (hue, saturation) = (2.0 * (start + rise / chroma.max(1e-6)) + 0.5, chroma / (value + 0.05));
        let hue = hue - if hue >= 12.0 { 12.0 } else { 0.0 };
        let joint = 9.0 * hue.floor().min(11.0)
            + 3.0 * (f32::from(saturation > 0.08) + f32::from(saturation > 0.25))
            + (f32::from(value > 0.4) + f32::from(value > 0.7));
        *bins = [joint, 108.0 + 15.99 * value, 124.0 + 15.99 * saturation.sqrt()].map(|bin| bin as u8);
    });
    bins.as_flattened().iter().for_each(|&bin| counts[usize::from(bin)] += 1);
    roots(counts, rgb.len())
}

/// Local binary patterns up to rotation (Ojala and others, 2002) by contrast, and the steepness of the gradient.
fn texture(plane: &Plane) -> impl Iterator<Item = f32> {
    let (inner, mut counts) = (plane.side - 2, [0u32; TEXTURE]);
    let (mut patterns, mut slopes) = (vec![0u32; inner], vec![0u32; inner]);
    for y in 1..=inner {
        let around = plane.around(y);
        vectorized!(for x in 0..inner {
            let steps: [f32; 8] = std::array::from_fn(|at| around[at][x] - around[8][x]);
            let (mut brighter, mut changes, mut contrast) = (0, 0, 0.0);
            for at in 0..8 {
                brighter += u32::from(steps[at] > 0.005);
                changes += u32::from((steps[at] > 0.005) != (steps[(at + 1) % 8] > 0.005));
                contrast += steps[at].abs();
            }
            let level = u32::from(contrast > 0.06) + u32::from(contrast > 0.2) + u32::from(contrast > 0.6);
            patterns[x] = 10 * level + if changes > 2 { 9 } else { brighter };
            // The exponent of the square counts half octaves of the slope.
            let square = (steps[0] - steps[4]).powi(2) + (steps[2] - steps[6]).powi(2);
            slopes[x] = 40 + (square.to_bits() >> 23).saturating_sub(114).min(11);
        });
        patterns.iter().chain(&slopes).for_each(|&bin| counts[bin as usize] += 1);
    }
    roots(counts, inner * inner)
}

fn roots<const N: usize>(counts: [u32; N], total: usize) -> std::array::IntoIter<f32, N> {
    counts.map(|count| (count as f32 / total as f32).sqrt()).into_iter()
}
