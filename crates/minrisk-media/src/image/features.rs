//! An image's pixels, gradients, colours and textures. Histograms come as the roots of their shares.

use minrisk_kernels::vectorized;

use super::{Colours, Picture};

/// Up to this side, every pixel is a feature.
const SMALL: usize = 32;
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

pub fn compute(picture: &Picture, side: usize) -> Vec<f32> {
    let (rgb, mut out) = (picture.square(side), Vec::with_capacity(parts(side).iter().sum()));
    let mut pyramid = vec![Plane::grey(&rgb)];
    while pyramid.len() < scales(side) {
        pyramid.push(pyramid[pyramid.len() - 1].halved());
    }
    out.extend(pyramid[0].means(if side <= SMALL { side } else { 8 }));
    out.extend(Plane::mix(&rgb, |[r, g, _]| r - g).means(4));
    out.extend(Plane::mix(&rgb, |[r, g, b]| b - (r + g) / 2.0).means(4));
    out.extend(gradients(pyramid.iter().find(|plane| plane.side <= 96).expect("a halved side")));
    out.extend(colours(&rgb));
    out.extend(pyramid.iter().flat_map(texture));
    out
}

impl Plane {
    fn mix([red, green, blue]: &Colours, value: impl Fn([f32; 3]) -> f32) -> Self {
        let values = red.iter().zip(green).zip(blue).map(|((&r, &g), &b)| value([r, g, b])).collect();
        Self { side: red.len().isqrt(), values }
    }

    /// The luma of Rec. 601.
    pub fn grey(rgb: &Colours) -> Self {
        Self::mix(rgb, |[r, g, b]| 0.299 * r + 0.587 * g + 0.114 * b)
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.side..][..self.side]
    }

    pub fn halved(&self) -> Self {
        let (side, mut values) = (self.side / 2, Vec::with_capacity(self.values.len() / 4));
        for y in 0..side {
            let pairs = self.row(2 * y).as_chunks().0.iter().zip(self.row(2 * y + 1).as_chunks().0);
            values.extend(pairs.map(|([a, b], [c, d]): (&[f32; 2], &[f32; 2])| (a + b + c + d) / 4.0));
        }
        Self { side, values }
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
        let steps = right.iter().zip(left).zip(below.iter().zip(above));
        vectorized!(for ((length, turn), ((right, left), (below, above))) in
            lengths.iter_mut().zip(&mut turns).zip(steps)
        {
            let (dx, dy) = (right - left, below - above);
            (*length, *turn) = ((dx * dx + dy * dy).sqrt(), DIRECTIONS as f32 * half_turns(dx, dy));
        });
        for ((&length, &turn), &column) in lengths.iter().zip(&turns).zip(&cell_of[1..]) {
            let (cell, lower) = (&mut cells[cell_of[y]][column], whole(turn) as usize);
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

fn colours([red, green, blue]: &Colours) -> impl Iterator<Item = f32> {
    let mut bins = vec![0; red.len()];
    vectorized!(for (bins, ((&r, &g), &b)) in bins.iter_mut().zip(red.iter().zip(green).zip(blue)) {
        let (value, chroma) = (r.max(g).max(b), r.max(g).max(b) - r.min(g).min(b));
        let (start, rise) = if value == g { (2.0, b - r) } else { (4.0, r - g) };
        let (start, rise) = if value == r { (6.0, g - b) } else { (start, rise) };
        let (hue, saturation) = (whole(2.0 * (start + rise / chroma.max(1e-6)) + 0.5), chroma / (value + 0.05));
        let joint = 9 * if hue < 12 { hue } else { hue - 12 }
            + 3 * (u32::from(saturation > 0.08) + u32::from(saturation > 0.25))
            + (u32::from(value > 0.4) + u32::from(value > 0.7));
        *bins = joint | (108 + whole(15.99 * value)) << 8 | (124 + whole(15.99 * saturation.sqrt())) << 16;
    });
    let mut counts = Counts::default();
    counts.add::<3>(&bins);
    counts.roots(COLOURS, bins.len())
}

/// Local binary patterns up to rotation (Ojala and others, 2002) by contrast, and the steepness of the gradient.
fn texture(plane: &Plane) -> impl Iterator<Item = f32> + use<> {
    let (inner, mut counts) = (plane.side - 2, Counts::default());
    let (mut bins, mut contrasts) = (vec![0u32; inner], vec![0.0; inner]);
    vectorized!(for y in 1..=inner {
        let [around @ .., middle] = plane.around(y);
        bins.fill(0);
        contrasts.fill(0.0);
        for neighbours in around {
            for ((ring, contrast), (other, own)) in
                bins.iter_mut().zip(&mut contrasts).zip(neighbours.iter().zip(middle))
            {
                (*ring, *contrast) = (*ring << 1 | u32::from(other - own > 0.005), *contrast + (other - own).abs());
            }
        }
        let steps = around[0].iter().zip(around[4]).zip(around[2].iter().zip(around[6]));
        for ((bins, &contrast), ((right, left), (below, above))) in bins.iter_mut().zip(&contrasts).zip(steps) {
            let changes = ((*bins ^ (*bins >> 1 | *bins << 7)) & 255).count_ones();
            let level = u32::from(contrast > 0.06) + u32::from(contrast > 0.2) + u32::from(contrast > 0.6);
            // The exponent of the square counts half octaves of the slope.
            let slope = (((right - left).powi(2) + (below - above).powi(2)).to_bits() >> 23).saturating_sub(114);
            *bins = (10 * level + if changes > 2 { 9 } else { bins.count_ones() }) | (40 + slope.min(11)) << 8;
        }
        counts.add::<2>(&bins);
    });
    counts.roots(TEXTURE, inner * inner)
}

/// ⌊x⌋ for x from 0 to 2²³. A cast is not compiled to vector code.
#[inline(always)]
fn whole(x: f32) -> u32 {
    (x.floor() + 8_388_608.0).to_bits() & 0x7F_FFFF
}

/// A histogram, kept four times over: neighbours fall in the same bin, and would wait for each other.
struct Counts([[u32; 256]; 4]);

impl Default for Counts {
    fn default() -> Self {
        Self([[0; 256]; 4])
    }
}

impl Counts {
    /// The lowest `N` bytes of each are bins.
    #[inline(always)]
    fn add<const N: usize>(&mut self, all: &[u32]) {
        for (at, bins) in all.iter().enumerate() {
            for &bin in &bins.to_le_bytes()[..N] {
                self.0[at % 4][usize::from(bin)] += 1;
            }
        }
    }

    fn roots(self, bins: usize, total: usize) -> impl Iterator<Item = f32> {
        (0..bins).map(move |bin| (self.0.iter().map(|counts| counts[bin]).sum::<u32>() as f32 / total as f32).sqrt())
    }
}
