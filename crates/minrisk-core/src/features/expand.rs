//! The values of terms on rows, as a matrix.

use minrisk_kernels::parallel::{block_rows, fill, pieces, sweep};

use super::{Basis, Factor, Part, Source, Term};
use crate::matrix::{Grid, Matrix, SparseRows};

/// The terms of each row side by side; sparse if that saves much.
pub fn expand<'t>(x: &Matrix, terms_of: impl Fn(usize) -> &'t [Term] + Sync) -> Matrix<'static> {
    let read =
        terms_of(0).iter().flat_map(|term| &term.factors).map(|factor| factor.source.column + 1).max().unwrap_or(1);
    // Vectors are not read just to be passed over.
    let x = &if x.columns() > 2 * read + 100 { x.leading(read) } else { x.clone() };
    let widths: Vec<usize> = terms_of(0).iter().map(Term::width).collect();
    let (width, block) = (widths.iter().sum::<usize>().max(1), block_rows(20 * widths.len() + x.columns(), 0));
    let starts: Vec<usize> = widths.iter().scan(0, |end, width| Some(std::mem::replace(end, *end + width))).collect();
    if width <= 2 * terms_of(0).iter().map(Term::stored).sum::<usize>().max(2 * widths.len()) + 8 {
        return dense(x, terms_of, &starts, [width, block]);
    }
    let rows = sweep(x.rows(), 4 * block, |rows| {
        let (mut row, mut out) = (vec![0.0; x.columns()], SparseRows::default());
        for i in rows {
            x.read_row(i, &mut row);
            for (term, start) in terms_of(i).iter().zip(&starts) {
                term.emit(&row, |j, value| out.push(start + j, value));
            }
            out.end_row();
        }
        out
    });
    rows.finish(width)
}

/// Most terms are lines, which are the same for every row and get a loop of their own.
fn dense<'t>(
    x: &Matrix,
    terms_of: impl Fn(usize) -> &'t [Term] + Sync,
    starts: &[usize],
    [width, block]: [usize; 2],
) -> Matrix<'static> {
    let (mut lines, mut others) = (vec![], vec![]);
    for (at, term) in terms_of(0).iter().enumerate() {
        match term.factors[..] {
            [Factor { source: Source { column, part: Part::Whole }, basis: Basis::Line { centre, fill } }] => {
                lines.push((starts[at], column, [centre, fill, term.scale]));
            }
            _ => others.push(at),
        }
    }
    let (mut values, zeros) = (vec![0.0; x.rows() * width], vec![0.0; x.columns()]);
    fill(&mut values, width, block, |rows, part| {
        let (mut tile, mut outs) = (Grid::zeros(rows.len().min(32), x.columns()), part.chunks_exact_mut(width));
        for rows in pieces(rows, 32) {
            x.load(rows.clone(), &zeros, &mut tile);
            for ((i, row), out) in rows.zip(tile.iter()).zip(&mut outs) {
                for &(start, column, [centre, fill, scale]) in &lines {
                    out[start] = scale * (if row[column].is_nan() { fill } else { row[column] } - centre);
                }
                for &at in &others {
                    terms_of(i)[at].emit(row, |j, value| out[starts[at] + j] = value);
                }
            }
        }
    });
    Matrix::by_rows(values, width).expect("whole rows")
}
