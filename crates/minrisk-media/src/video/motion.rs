//! Where things move between consecutive frames, by the optical flow of Lucas and Kanade (1981).

use std::f32::consts::TAU;

use crate::image::Picture;
use crate::image::features::Plane;

const SIDE: usize = 96;
/// Cells along each side.
const CELLS: usize = 6;
const STRETCHES: usize = 3;
const DIRECTIONS: usize = 8;

/// For the whole clip and each stretch, the shift, zoom and turn of the picture; the directions in each quarter of
/// the picture and each stretch; and how much each cell changes.
pub const PARTS: [usize; 3] = [4 * (1 + STRETCHES), DIRECTIONS * (4 + STRETCHES), CELLS * CELLS];

/// A cell between two frames.
#[derive(Clone, Copy, Default)]
struct Flow {
    /// In pixels, to the right and down.
    shift: [f32; 2],
    /// From 0 for a blank cell to 1 for one whose texture pins the shift down.
    trust: f32,
    change: f32,
}

pub fn compute(runs: &[Vec<Picture>]) -> Vec<f32> {
    let pyramid = |picture: &Picture| {
        let fine = Plane::grey(&picture.square(SIDE));
        [fine.halved().halved(), fine.halved(), fine]
    };
    let of_run = |run: &Vec<Picture>| {
        let frames: Vec<_> = run.iter().map(pyramid).collect();
        let cells = |pair: &[[Plane; 3]]| std::array::from_fn(|cell| flow(&pair[0], &pair[1], cell));
        frames.windows(2).map(cells).collect::<Vec<_>>()
    };
    let mut steps: Vec<[Flow; CELLS * CELLS]> = runs.iter().flat_map(of_run).collect();
    steps.resize(steps.len().max(1), [Flow::default(); _]);
    let stretch = |at: usize| &steps[at * steps.len() / STRETCHES..((at + 1) * steps.len()).div_ceil(STRETCHES)];
    let mut out = camera(&steps).to_vec();
    out.extend((0..STRETCHES).flat_map(|at| camera(stretch(at))));
    let quarter = |cell: usize| centre(cell).map(|x| usize::from(x > 0.0));
    out.extend(
        [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter().flat_map(|own| directions(&steps, |cell| quarter(cell) == own)),
    );
    out.extend((0..STRETCHES).flat_map(|at| directions(stretch(at), |_| true)));
    let change = |cell: usize| steps.iter().map(|flows| flows[cell].change).sum::<f32>() / steps.len() as f32;
    out.extend((0..CELLS * CELLS).map(|cell| change(cell).sqrt()));
    out
}

/// From −1 to 1.
fn centre(cell: usize) -> [f32; 2] {
    [cell % CELLS, cell / CELLS].map(|at| (2 * at + 1) as f32 / CELLS as f32 - 1.0)
}

/// From coarse to fine. Each step solves (Σ ∇I·∇Iᵀ + ε)·step = Σ ∇I·(I − J(x + shift)) around the cell.
fn flow(from: &[Plane; 3], to: &[Plane; 3], cell: usize) -> Flow {
    let mut flow = Flow::default();
    for (from, to) in from.iter().zip(to) {
        let (side, size) = (from.side, from.side / CELLS);
        let [columns, rows] = [cell % CELLS, cell / CELLS]
            .map(|at| (at * size).saturating_sub(3).max(1)..(side - 1).min((at + 1) * size + 3));
        let (count, mut shift) = ((columns.len() * rows.len()) as f32, flow.shift.map(|x| 2.0 * x));
        for _ in 0..3 {
            let (whole, [right, down]) = (shift.map(|x| x.floor() as isize), shift.map(|x| x - x.floor()));
            let moved = |at: usize, by: isize| at.saturating_add_signed(by).min(side - 2);
            let [mut xx, mut xy, mut yy, mut x_miss, mut y_miss, mut change] = [0.0; 6];
            for y in rows.clone() {
                let (above, here, below) = (from.row(y - 1), from.row(y), from.row(y + 1));
                let (upper, lower, still) = (to.row(moved(y, whole[1])), to.row(moved(y, whole[1]) + 1), to.row(y));
                for (x, at) in columns.clone().map(|x| (x, moved(x, whole[0]))) {
                    let between = |row: &[f32]| row[at] + right * (row[at + 1] - row[at]);
                    let miss = here[x] - between(upper) - down * (between(lower) - between(upper));
                    let (dx, dy) = ((here[x + 1] - here[x - 1]) / 2.0, (below[x] - above[x]) / 2.0);
                    (xx, xy, yy, x_miss, y_miss) =
                        (xx + dx * dx, xy + dx * dy, yy + dy * dy, x_miss + dx * miss, y_miss + dy * miss);
                    change += (here[x] - still[x]).abs();
                }
            }
            let noise = 1e-5 * count;
            let (a, d) = (xx + noise, yy + noise);
            let step = [d * x_miss - xy * y_miss, a * y_miss - xy * x_miss]
                .map(|x| (x / (a * d - xy * xy).max(noise * noise)).clamp(-1.0, 1.0));
            shift = [shift[0] + step[0], shift[1] + step[1]];
            // About the smaller eigenvalue.
            let weakest = (xx * yy - xy * xy).max(0.0) / (a + d);
            flow = Flow { shift, trust: weakest / (weakest + 3.0 * noise), change: change / count };
        }
    }
    flow
}

/// The shift t, zoom z and turn w for which t + z·p + w·p⊥ is nearest the cells' shifts, with outliers weighed down.
fn camera(steps: &[[Flow; CELLS * CELLS]]) -> [f32; 4] {
    let cells = || steps.iter().flat_map(|flows| flows.iter().enumerate().map(|(cell, flow)| (centre(cell), flow)));
    let mut fit = [0.0f32; 4];
    for round in 0..4 {
        let [tx, ty, z, w] = fit;
        let mut sums = [1e-3, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        for ([x, y], &Flow { shift: [u, v], trust, .. }) in cells() {
            let miss = (u - tx - z * x + w * y).hypot(v - ty - z * y - w * x);
            let weight = trust / if round == 0 { 1.0 } else { 1.0 + miss };
            let terms = [1.0, x, y, u, v, x * x + y * y, x * u + y * v, x * v - y * u];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        let [_, x, y, u, v, square, along, across] = sums.map(|sum| sum / sums[0]);
        let spread = square - x * x - y * y + 0.01;
        let (z, w) = ((along - x * u - y * v) / spread, (across - x * v + y * u) / spread);
        fit = [u - z * x + w * y, v - z * y - w * x, z, w];
    }
    fit.map(|speed| (4.0 * speed).asinh())
}

/// How much of these cells clearly moves in each direction.
fn directions(steps: &[[Flow; CELLS * CELLS]], counts: impl Fn(usize) -> bool) -> [f32; DIRECTIONS] {
    let (mut sums, mut total) = ([0.0; DIRECTIONS], 0.1);
    for (_, Flow { shift: [u, v], trust, .. }) in
        steps.iter().flat_map(|flows| flows.iter().enumerate()).filter(|(cell, _)| counts(*cell))
    {
        let (turn, amount) = ((v.atan2(*u) / TAU + 1.0) * DIRECTIONS as f32, trust * (4.0 * u.hypot(*v)).asinh());
        sums[turn as usize % DIRECTIONS] += amount * (1.0 - turn.fract());
        sums[(turn as usize + 1) % DIRECTIONS] += amount * turn.fract();
        total += trust;
    }
    sums.map(|sum| (sum / total).sqrt())
}
